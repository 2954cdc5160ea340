package view

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// A PlanSummary is a run's plan as programs read it, beside the run's Summary.
type PlanSummary struct {
	Summary
	Plan     string   `json:"plan"`
	Criteria []string `json:"criteria"`
	// Changes, Refused and Adjustment are those of the latest revision, unless one is Pending.
	Changes    []string `json:"changes"`
	Refused    string   `json:"refused,omitempty"`
	Adjustment int      `json:"max_iter_adjustment"`
	Pending    bool     `json:"pending,omitempty"`
}

// SummarizePlan returns the summary of a run's plan.
func SummarizePlan(s loop.State, sum Summary) PlanSummary {
	p := PlanSummary{Summary: sum, Criteria: append([]string{}, s.Criteria()...), Changes: []string{}, Pending: s.Revising()}
	if note := s.CurrentPlan(); note != nil {
		p.Plan = note.Text
	}
	if last := s.Latest(loop.Revise); last != nil && !p.Pending {
		p.Refused = last.Failed
		if last.Revision != nil {
			p.Changes, p.Adjustment = last.Revision.Changes, -last.Revision.Cut
		}
	}
	return p
}

// Plan shows a run's plan, and what came of its latest revision.
func Plan(s loop.State) string {
	var text string
	switch note := s.CurrentPlan(); {
	case note != nil:
		text = fmt.Sprintf("The plan of %s%s, in the agent's own words:\n\n%s", markdown.Code(s.Name()), gated(*note), markdown.Block(said(*note), MaxNote))
	case len(s.Def.Preparations()) > 0, s.Def.Supervises(), !s.Live():
		text = markdown.Code(s.Name()) + " has no plan yet.\n"
	default:
		text = fmt.Sprintf("%s has no plan. Words after %s have one made, and `stages: [%s, %s]` in its definition has one made at the start.\n", markdown.Code(s.Name()), markdown.Code("plan"), spec.Plan, spec.Execute)
	}
	if criteria := s.Criteria(); len(criteria) > 0 {
		text += "\nCriteria:\n\n" + Opening(strings.Join(criteria, "\n"), MaxNote)
	}
	return strings.TrimSpace(text + "\n" + revision(s))
}

// revision describes the result of the latest request for a new plan.
func revision(s loop.State) string {
	switch last := s.Latest(loop.Revise); {
	case s.Revising():
		return "A revision has been asked for. It is made before the next attempt."
	case last == nil:
		return ""
	case last.Revision == nil:
		return "The plan was not revised:\n\n" + markdown.Block(last.Failed, 600)
	default:
		text := "The revision's changes:\n\n" + Opening(strings.Join(last.Revision.Changes, "\n"), 3000)
		if cut := last.Revision.Cut; cut > 0 {
			text += fmt.Sprintf("\nThe trend was %s, so it took away %s.", last.Revision.Trend, Count(cut, "attempt"))
		}
		return text
	}
}

// trend says which way an escalated run's attempts were going.
func trend(s loop.State) string {
	switch made := len(s.Outcomes()); {
	case s.Phase() != loop.Escalated, s.IsCampaign():
		return ""
	case made == 0:
		return "none yet, as no attempt has had a verdict"
	default:
		return string(s.Trend())
	}
}

func trendLine(s loop.State) string {
	if text := trend(s); text != "" {
		return "**Trend:** " + text
	}
	return ""
}
