package loop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// ParseFailOn parses the phases in which a workflow step should fail. It returns the valid ones
// even when it also returns an error.
func ParseFailOn(input string) (phases []Phase, err error) {
	for _, word := range spec.Words(strings.ToLower(input)) {
		switch phase := Phase(word); phase {
		case Escalated, Stopped, Cancelled:
			phases = append(phases, phase)
		case "error": // an error always fails the step
		case Phase(verdict.Doubtful): // FailsOnDoubt reads it
		default:
			err = fmt.Errorf("fail-on has %q; it takes error, escalated, stopped, cancelled and doubtful", spec.Headline(word, 60))
		}
	}
	return phases, err
}

// FailsOnDoubt reports whether the same input makes a doubtful check fail the step.
func FailsOnDoubt(input string) bool {
	return slices.Contains(spec.Words(strings.ToLower(input)), string(verdict.Doubtful))
}
