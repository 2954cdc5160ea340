package scaffold

import (
	"fmt"
	"path"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
)

// placeholders returns a gap for each workflow that does not say whose copy of the action it uses.
func placeholders(workflows []Workflow) (gaps []Gap) {
	for _, w := range workflows {
		if slices.ContainsFunc(w.steps, func(s step) bool { return s.action().Placeholder() }) {
			gaps = append(gaps, Gap{File: w.File, Text: "OWNER is a placeholder; write the account that has your copy of looptick"})
		}
	}
	return gaps
}

// mistakes returns the errors in the workflows that do not depend on the definitions.
func mistakes(workflows []Workflow) (gaps []Gap) {
	for _, w := range workflows {
		for _, s := range w.steps {
			texts := s.inputGaps()
			if s.group.Shared() && (w.takesDispatch || w.runsOnComments()) {
				texts = append(texts, "GitHub cancels waiting runs of a `concurrency` group, which drops commands and ticks; delete that key, as looptick has a lock of its own")
			}
			if next := s.literal("workflow"); next != "" && !workflowSet(workflows).mayTick(next) {
				texts = append(texts, fmt.Sprintf("under `with`, workflow is %q, which cannot take the next tick; name one that runs looptick and has `%s`", spec.Headline(next, 60), dispatchTrigger))
			}
			for _, text := range texts {
				gaps = append(gaps, Gap{File: w.File, Text: text})
			}
		}
	}
	return distinct(gaps)
}

func (s workflowSet) mayTick(file string) bool {
	return slices.ContainsFunc(s, func(w Workflow) bool {
		return path.Base(w.File) == path.Base(file) && (w.takesDispatch || w.broken != nil)
	})
}
