package loop

import (
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/verdict"
)

// This file has the events by which a commit gets its verdict.

var errNotOpen = errors.New("this commit was not awaiting a verdict")

// Subject returns the commit that awaits a verdict: the starting commit, or else
// the open trial's. It is "" if there is none.
func (s State) Subject() string {
	if s.Baseline == nil {
		return s.Base.SHA
	}
	if open := s.Open(); open != nil {
		return open.Commit.SHA
	}
	return ""
}

// Verified records the verdict on the starting commit, or on the open trial.
type Verified struct {
	Commit  string          `json:"commit"`
	Verdict verdict.Verdict `json:"verdict"`
	Outcome Outcome         `json:"outcome,omitzero"` // of a trial
}

func (p Verified) apply(s *State, e Event) error {
	if p.Commit == "" || p.Commit != s.Subject() {
		return errNotOpen
	}
	s.Signals.clear()
	s.dropPartial()
	s.charge(p.Verdict.Spend)
	if s.Baseline == nil {
		s.Baseline = &p.Verdict
		if s.BranchHead() == s.Origin.Verified && !p.Verdict.NoFailures() {
			s.Origin.Verified = ""
		}
		return s.requireLease()
	}
	trial := s.edit(len(s.Trials))
	trial.Verdict, trial.Outcome, trial.Judged = &p.Verdict, p.Outcome, e.At
	if p.Outcome.Kept {
		s.best = len(s.Trials)
	}
	// An agent that has read the answer may rightly leave its work as it is.
	if !trial.Repeat() && !trial.TimedOut && (p.Outcome.Kept || p.Outcome.Stall == NoChange) {
		s.answerUnread = false
	}
	s.countStall(p.Outcome.Stall != "" && !s.agentReplaced)
	return s.requireLease()
}

// Suspended records a verdict so far, in which one check has been put to CI.
type Suspended struct {
	Commit   string          `json:"commit"`
	Verdict  verdict.Verdict `json:"verdict"`
	Deadline time.Time       `json:"deadline"`
}

func (p Suspended) apply(s *State, _ Event) error {
	if p.Commit == "" || p.Commit != s.Subject() {
		return errNotOpen
	}
	s.Signals.clear()
	s.Partial = &p
	return s.requireLease()
}

// Pending returns the check that waits for CI, if one does.
func (s State) Pending() (verdict.Result, bool) {
	if s.Partial == nil {
		return verdict.Result{}, false
	}
	return s.Partial.Verdict.Pending()
}

// Reported records CI's answer.
type Reported struct {
	Result verdict.Result `json:"result"`
}

func (p Reported) apply(s *State, _ Event) error {
	if pending, ok := s.Pending(); !ok || pending.Name != p.Result.Name {
		return errors.New("this check was not waiting for CI")
	}
	partial := *s.Partial
	partial.Verdict = partial.Verdict.With(p.Result)
	s.Partial = &partial
	return nil
}
