package workflow

import (
	"cmp"
	"maps"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// runDefaults is what a workflow or a job says of all its steps.
type runDefaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	} `yaml:"run"`
}

var workspace = lazyregexp.MustCompile(`\$\{\{\s*github\.workspace\s*\}\}`)

// A Command is the script of a `run` step, with its working directory.
type Command struct{ Script, Dir string }

// Commands returns the `run` steps of a workflow, as far as they can be read.
func Commands(file []byte) (commands []Command) {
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
	_ = yaml.Unmarshal(file, &w) // The steps that were decoded before a mistake are still of use.
	// Jobs are sorted because the guard must see the scripts in the same order at every tick.
	for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
		job := w.Jobs[name]
		for _, step := range job.Steps {
			if step.Run != "" {
				dir := cmp.Or(step.Dir, job.Defaults.Run.Dir, w.Defaults.Run.Dir)
				commands = append(commands, Command{Script: step.Run, Dir: workspace.ReplaceAllString(dir, ".")})
			}
		}
	}
	return commands
}
