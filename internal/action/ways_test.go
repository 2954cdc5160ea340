package action

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

type (
	declaration struct{ Description, Default, Value string }
	declared    struct{ Inputs, Outputs map[string]declaration }
	usedStep    struct {
		Run, Uses string
		With, Env map[string]string
	}
)

func parse[T any](t *testing.T, path string) (parsed T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(read(t, "../../"+path)), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

// act sets INPUT_ variables in a composite action by itself, so only this shows a missing one.
func TestHostActionMatchesTheContainerAction(t *testing.T) {
	container, host := parse[declared](t, "action.yml"), parse[declared](t, "host/action.yml")
	steps := parse[struct{ Runs struct{ Steps []usedStep } }](t, "host/action.yml").Runs.Steps
	for name, output := range container.Outputs {
		output.Value = "${{ steps.looptick.outputs." + name + " }}"
		container.Outputs[name] = output
	}
	if !maps.Equal(host.Inputs, container.Inputs) || !maps.Equal(host.Outputs, container.Outputs) {
		t.Errorf("host/action.yml declares\n%v\nand should, like action.yml, declare\n%v", host, container)
	}
	for name := range container.Inputs {
		if got := steps[len(steps)-1].Env["INPUT_"+strings.ToUpper(name)]; got != "${{ inputs."+name+" }}" {
			t.Errorf("host/action.yml passes the input %s as %q", name, got)
		}
	}
	if slices.ContainsFunc(steps, func(s usedStep) bool { return strings.Contains(s.Run, "${{") }) {
		t.Error("host/action.yml has an expression in a script")
	}
}

func TestSplitPassesEveryInputAndKeepsTheTokenFromTheAgent(t *testing.T) {
	jobs := parse[struct {
		Jobs map[string]struct {
			Permissions map[string]string
			Steps       []usedStep
		}
	}](t, ".github/workflows/split.yml").Jobs
	own := func(job string) usedStep {
		return jobs[job].Steps[slices.IndexFunc(jobs[job].Steps, func(s usedStep) bool { return s.With["stage"] == job })]
	}
	for name := range parse[declared](t, "action.yml").Inputs {
		if got := own("claim").With[name]; name != "stage" && name != "command" && name != "github-token" && got != "${{ inputs."+name+" }}" {
			t.Errorf("split.yml passes the input %s as %q", name, got)
		}
	}
	for _, job := range []string{"execute", "verify"} {
		if !maps.Equal(jobs[job].Permissions, map[string]string{"contents": "read"}) || own(job).With["github-token"] != "" {
			t.Errorf("the job %s may have a token that writes: %v", job, jobs[job])
		}
	}
}
