package loop

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Revise is the work of revising the plan by a person's feedback.
const Revise Work = "revise"

// Stage returns the name by which an agent knows the work.
func (w Work) Stage() spec.StageName {
	if w == Revise {
		return spec.Plan
	}
	return spec.StageName(w)
}

// A Revision is the effect of a revised plan. Whatever the plan says, it removes none of the
// definition's checks or criteria.
type Revision struct {
	Changes []string `json:"changes"`
	// Criteria are those that revisions have added to the definition's.
	Criteria []string `json:"criteria,omitempty"`
	Trend    Trend    `json:"trend"`
	// Cut is how many of the remaining attempts the revision takes away.
	Cut int `json:"cut,omitempty"`
}

// Revising reports whether a person has asked for a new plan, and the agent has not returned one
// yet.
func (s State) Revising() bool { return s.revising && s.Live() }

// CurrentPlan returns the run's plan: evolve's latest, or that of its last stage
// before execute. It is nil if there is none.
func (s State) CurrentPlan() *Note {
	for _, w := range []Work{RoundPlan, Plan, Analyze, Assess} {
		for i, n := range slices.Backward(s.Notes) {
			if n.Work == w && (n.Failed == "" || w != RoundPlan) {
				return &s.Notes[i]
			}
		}
	}
	return nil
}

// Criteria returns the definition's criteria, and those that revisions have added.
func (s State) Criteria() []string { return slices.Concat(s.Def.Criteria, s.addedCriteria) }

// HasCriterion reports whether a text is one of the run's criteria.
func (s State) HasCriterion(text string) bool {
	return len(MissingLines(s.Criteria(), []string{text})) == 0
}

// Revised returns the note for a revised plan, which says why if it is refused.
// criteria is nil if the answer leaves them alone.
func (s State) Revised(plan string, criteria []string) Noted {
	before := ""
	if note := s.Latest(Plan); note != nil {
		before = note.Text
	}
	revision, err := ComparePlans(before, plan, s.Criteria(), criteria)
	if err != nil {
		return Noted{Failed: "The revision is refused: " + err.Error() + "."}
	}
	revision.Criteria, revision.Trend = slices.Concat(s.addedCriteria, revision.Criteria), s.Trend()
	if left := s.Left().Attempts; len(s.Outcomes()) > 0 {
		revision.Cut = left - revision.Trend.AttemptsKept(left)
	}
	return Noted{Text: plan, Revision: &revision}
}

// maxChanges bounds a revision's list of changes.
const maxChanges = 30

// ComparePlans returns what a revision changes in a plan, and its new
// criteria. No rule can tell a rewording from a weakening, so each criterion must stay word for word.
func ComparePlans(before, after string, had, has []string) (r Revision, err error) {
	if has != nil {
		if lost := MissingLines(has, had); len(lost) > 0 {
			return r, fmt.Errorf("it drops or rewords the criterion %q", spec.Headline(lost[0], 200))
		}
		r.Criteria = MissingLines(had, has)
	}
	was, is := strings.Split(before, "\n"), strings.Split(after, "\n")
	list := func(what string, lines []string) {
		for _, line := range lines {
			r.Changes = append(r.Changes, what+spec.Headline(line, 200))
		}
	}
	list("new criterion: ", r.Criteria)
	list("added: ", MissingLines(was, is))
	list("removed: ", MissingLines(is, was))
	if len(r.Changes) == 0 && normalized(before) != normalized(after) {
		r.Changes = []string{"the steps are in another order"}
	}
	if len(r.Changes) == 0 || normalized(after) == "" {
		return r, errUnrevised
	}
	r.Changes = r.Changes[:min(len(r.Changes), maxChanges)]
	return r, nil
}

var errUnrevised = errors.New("it changes nothing")

// normalized returns a line without its spacing, its case and any list marker.
func normalized(line string) string {
	return strings.Join(strings.Fields(strings.ToLower(bullet.ReplaceAllString(line, ""))), " ")
}

var bullet = regexp.MustCompile(`(?m)^\s*([-*]|\d+[.)])\s`)

// MissingLines returns the lines of wanted that are not in have, ignoring case, spacing and list markers.
func MissingLines(have, wanted []string) (lacks []string) {
	for _, w := range wanted {
		if normalized(w) != "" && !slices.ContainsFunc(have, func(h string) bool { return normalized(h) == normalized(w) }) {
			lacks = append(lacks, strings.TrimSpace(w))
		}
	}
	return lacks
}

// applyRevision makes the last note, which is a revision, the current plan. If the revision was
// refused, it restores the previous plan.
func (s *State) applyRevision() {
	note := s.Notes[len(s.Notes)-1]
	s.revising = false
	if r := note.Revision; r != nil {
		s.addedCriteria, s.Def.Limits.Attempts = r.Criteria, max(s.Def.Limits.Attempts-r.Cut, s.Attempts)
		note.Work, note.Spend = Plan, verdict.Spend{}
		s.Notes = append(s.Notes, note)
	} else if old := s.Latest(Plan); old != nil {
		s.Notes = append(s.Notes, *old)
	}
}
