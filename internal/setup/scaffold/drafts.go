package scaffold

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/workflow"
)

const (
	readyTrigger  = "pull_request: {types: [ready_for_review, closed]}"
	reviewTrigger = "pull_request_review: {types: [submitted]}"
)

// UnheardApprovals says which triggers the workflows need in order to hear at once that a draft is approved. It is ""
// if they have them, or leave events to the App.
func UnheardApprovals(workflows []Workflow) string {
	s := listeners(workflows)
	if len(s) == 0 {
		return ""
	}
	var lacking []string
	// This is not among the event's default types.
	if !s.has("pull_request", func(e workflow.Event) bool { return slices.Contains(e.Types, "ready_for_review") }) {
		lacking = append(lacking, readyTrigger)
	}
	if !s.has("pull_request_review", ofType("submitted")) {
		lacking = append(lacking, reviewTrigger)
	}
	return when(len(lacking) > 0, "the approval of a draft pull request waits for the next scheduled run; under `on`, add `"+strings.Join(lacking, "` and `")+"`")
}

// listeners returns the workflows that can be advised to take more events. In one whose step names its own loop,
// they would start that loop too.
func listeners(workflows []Workflow) workflowSet {
	s := slices.DeleteFunc(slices.Clone(workflows), Workflow.namesLoop)
	if LeftToApp(workflows) || slices.ContainsFunc(s, func(w Workflow) bool { return w.broken != nil }) {
		return nil
	}
	return s
}

func (w Workflow) namesLoop() bool {
	return slices.ContainsFunc(w.steps, func(s step) bool { return s.with.Value("loop") != "" || s.with.Value("goal") != "" })
}

// approvalGaps returns UnheardApprovals as a gap, if each result of one of the loops waits for a person.
func approvalGaps(workflows []Workflow, loops []Loop) []Gap {
	text := UnheardApprovals(workflows)
	if text == "" || !slices.ContainsFunc(loops, func(l Loop) bool { return l.Has(spec.KindManual) }) {
		return nil
	}
	return []Gap{{File: workflows[0].File, Text: text, Tolerable: true}}
}
