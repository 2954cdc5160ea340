package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
)

// configOf converts a definition to the closest config. A config has one verifier, so the definition's
// commands are joined into one, and a judge is used only if there are none.
func configOf(def spec.Definition) (foreign.StartConfig, error) {
	task := def.Goal
	for _, criterion := range def.Criteria {
		task += "\n- " + criterion
	}
	config := foreign.StartConfig{
		Stop:     foreign.Bounds{Passes: 1, Iterations: def.Limits.Attempts, Cost: def.Limits.Cost}.Stop(),
		Metadata: foreign.With(nil, foreign.TaskKey, task),
	}
	var script, questions []string
	for _, check := range def.Verify {
		switch {
		case decidedByExitZero(check) && check.Dir != "":
			script = append(script, "(cd "+quoted(check.Dir)+"\n"+check.Run+"\n)")
		case decidedByExitZero(check):
			script = append(script, check.Run)
		case check.Judge != "":
			questions = append(questions, check.Judge)
		}
	}
	if len(script) == 0 {
		config.Verifier = &foreign.Verifier{Type: foreign.Judge, Prompt: cmp.Or(strings.Join(questions, "\n"), "The task is done, in whole.")}
		return config.Validated()
	}
	// Each command gets its own shell, because a single script would go on after a line such as `a && b` has failed.
	if len(script) > 1 {
		for i := range script {
			script[i] = "sh -ec " + quoted(script[i])
		}
	}
	config.Verifier = &foreign.Verifier{Type: foreign.Shell, Command: strings.Join(script, " && ")}
	// A project's tests seldom fit in the default timeout of 30 seconds.
	config.Metadata = foreign.With(config.Metadata, foreign.TimeoutSKey, 600.0)
	return config.Validated()
}

// decidedByExitZero reports whether a check passes exactly when its command exits with 0.
func decidedByExitZero(c spec.Check) bool {
	return c.Run != "" && c.Metric == nil && (len(c.PassExit) == 0 || slices.Equal(c.PassExit, []int{0}))
}
