package loop

import (
	"slices"

	"github.com/looptick/looptick/internal/core/verdict"
)

// FailsOnlyOriginalTests reports whether the best commit passes only with its own changes to the tests, and a person
// can now accept those: the run waits for that, or is escalated.
func (s State) FailsOnlyOriginalTests() bool {
	best := s.Best()
	if best == nil || s.Open() != nil || !best.Verdict.FailsOnlyOriginalTests() {
		return false
	}
	return s.Phase() == Escalated || s.Ending == nil && s.testsNeedPerson()
}

// testsNeedPerson reports whether the best commit's changes to the tests go to a person without another attempt.
// An agent that edits a test which failed steadily is first told to fix the code, and has to insist on the same change.
func (s State) testsNeedPerson() bool {
	best := s.Best()
	if best == nil || !best.Verdict.FailsOnlyOriginalTests() || best.Rejected() || s.SentBackByReviewer() {
		return false
	}
	if s.blocked != "" || len(s.Trials) == s.answered || s.Supervised() || s.Def.Supervises() {
		return false
	}
	failedSteadily := func(r verdict.Result) bool {
		before := s.Baseline.Result(r.Name)
		return before.Status == verdict.Failed && before.Flake == nil
	}
	didSo := func(t Trial) bool { return t.Commit.Tree == best.Commit.Tree || best.Repeat() && t.AcceptedBy != "" }
	return !slices.ContainsFunc(best.Verdict.Failures(), failedSteadily) || s.leftAsItWas() || slices.ContainsFunc(s.Trials[:s.best-1], didSo)
}

// leftAsItWas reports whether the agent has had another turn at the best work, and has changed nothing.
func (s State) leftAsItWas() bool {
	return slices.ContainsFunc(s.Trials[s.best:], func(t Trial) bool { return t.Outcome.Stall == NoChange && !t.CutShort() })
}
