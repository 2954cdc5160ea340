package guard

import (
	"cmp"
	"maps"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/verify/harness"
)

// runDefaults is what a workflow or a job says of all its steps.
type runDefaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	} `yaml:"run"`
}

var workspace = lazyregexp.MustCompile(`\$\{\{\s*github\.workspace\s*\}\}`)

// stepsOf returns the commands of a workflow, as far as they can be read.
func stepsOf(workflow []byte) (commands []harness.Command) {
	var w struct {
		Defaults runDefaults `yaml:"defaults"`
		Jobs     map[string]struct {
			Defaults runDefaults `yaml:"defaults"`
			Steps    []struct {
				Run string `yaml:"run"`
				Dir string `yaml:"working-directory"`
			} `yaml:"steps"`
		} `yaml:"jobs"`
	}
	_ = yaml.Unmarshal(workflow, &w) // tests are still known by their names
	// What the harness makes of a script can depend on the order, which must be the same at every tick.
	for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
		job := w.Jobs[name]
		for _, step := range job.Steps {
			if step.Run != "" {
				dir := cmp.Or(step.Dir, job.Defaults.Run.Dir, w.Defaults.Run.Dir)
				commands = append(commands, harness.Command{Script: step.Run, Dir: workspace.ReplaceAllString(dir, ".")})
			}
		}
	}
	return commands
}
