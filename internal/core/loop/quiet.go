package loop

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// ForAgent returns the state as the agent may see it, and as may any model whose words reach the agent. A quiet check
// shows only whether it passed.
func (s State) ForAgent() State {
	s.Baseline, s.Trials = s.quieted(s.Baseline), slices.Clone(s.Trials)
	for i := range s.Trials {
		s.Trials[i].Verdict = s.quieted(s.Trials[i].Verdict)
	}
	if s.Partial != nil {
		s.Partial = &Suspended{Commit: s.Partial.Commit, Verdict: *s.quieted(&s.Partial.Verdict), Deadline: s.Partial.Deadline}
	}
	if slices.ContainsFunc(s.Def.Verify, func(c spec.Check) bool { return c.Quiet }) {
		// How much of the goal a round has met would give away the check's score, or its count of tests.
		s.Children.Rounds = slices.Clone(s.Children.Rounds)
		for i := range s.Children.Rounds {
			s.Children.Rounds[i].Ended = nil
		}
	}
	return s
}

func (s State) quieted(v *verdict.Verdict) *verdict.Verdict {
	if v == nil {
		return nil
	}
	shown := *v
	for _, r := range v.Results {
		// A check that has left the definition, or has been renamed, may have been quiet.
		if slices.ContainsFunc(s.Def.Verify, func(c spec.Check) bool { return c.Name == r.Name && !c.Quiet }) {
			continue
		}
		shown = shown.With(verdict.Result{Name: r.Name, Status: r.Status, Original: r.Original, Flake: r.Flake})
		if shown.Evidence == nil {
			continue
		}
		evidence := *shown.Evidence
		evidence.Doubts, shown.Evidence = slices.Clone(evidence.Doubts), &evidence
		for i, d := range evidence.Doubts {
			// These files are taken from what the check read and printed.
			if d.Kind == verdict.Unread && strings.Contains(d.Text, strings.ReplaceAll(r.Name, "`", "'")) {
				evidence.Doubts[i].Paths = nil
			}
		}
	}
	return &shown
}
