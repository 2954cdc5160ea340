package loop

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// ParseFailOn parses the phases in which a workflow step should fail. It returns the valid ones
// even when it also returns an error.
func ParseFailOn(input string) (phases []Phase, err error) {
	for _, word := range spec.Words(strings.ToLower(input)) {
		switch phase := Phase(word); phase {
		case Escalated, Stopped, Cancelled:
			phases = append(phases, phase)
		case "error": // an error always fails the step
		default:
			err = fmt.Errorf("fail-on has %q; it takes error, escalated, stopped and cancelled", spec.Headline(word, 60))
		}
	}
	return phases, err
}
