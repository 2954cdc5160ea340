package action

import (
	"maps"
	"slices"
	"testing"

	"github.com/goccy/go-yaml"
)

type (
	declaration struct{ Description, Default string }
	declared    struct{ Inputs, Outputs map[string]declaration }
	usedStep    struct{ With map[string]string }
)

func parse[T any](t *testing.T, path string) (parsed T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(read(t, "../../"+path)), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestHostActionMatchesTheContainerAction(t *testing.T) {
	container, host := parse[declared](t, "action.yml"), parse[declared](t, "host/action.yml")
	if !maps.Equal(host.Inputs, container.Inputs) || !maps.Equal(host.Outputs, container.Outputs) {
		t.Errorf("host/action.yml declares\n%v\nand should, like action.yml, declare\n%v", host, container)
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
