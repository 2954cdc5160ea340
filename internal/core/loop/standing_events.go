package loop

import (
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// This file has the events by which the rest of the repository bears on a run.

// Deferred keeps a run from its next attempt, as the day's money is spent or set
// aside for other loops. Resumed ends the wait early.
type Deferred struct {
	Cap   Cap       `json:"cap"`
	Until time.Time `json:"until"`
}

func (p Deferred) apply(s *State, _ Event) error {
	s.Deferred = &p
	return nil
}

// BaseMoved asks for a look at whether an escalated run's branch has turned green
// without it. The look asks no agent, so it costs nothing and needs no lease.
type BaseMoved struct {
	Head verdict.Commit `json:"head"`
}

func (p BaseMoved) apply(s *State, _ Event) error {
	s.newBase, s.lastNewBase = &p.Head, p.Head.SHA
	return nil
}

// BaseChecked records that the look found the branch still red.
type BaseChecked struct {
	Commit string `json:"commit"`
}

func (p BaseChecked) apply(s *State, _ Event) error {
	s.newBase = nil
	return nil
}

// NewBase returns the commit that awaits that look, if one does.
func (s State) NewBase() (verdict.Commit, bool) {
	if s.newBase == nil || s.Phase() != Escalated {
		return verdict.Commit{}, false
	}
	return *s.newBase, true
}

// Seen reports whether the run has had a look at a commit of its branch.
func (s State) Seen(sha string) bool { return sha == s.Base.SHA || sha == s.lastNewBase }

// EndsOnGreen reports whether the run is escalated, and a green branch would
// prove its goal met, by checks that cost nothing.
func (s State) EndsOnGreen() bool {
	d := s.Def
	if s.Phase() != Escalated || s.Request != nil || d.OpenEnded() || d.Has(spec.KindCI) || d.Has(spec.KindJudge) || d.Has(spec.KindManual) {
		return false
	}
	// The pull request may be green by itself, and red with the base branch.
	if s.MergedInto != "" || s.CannotMerge() {
		return false
	}
	return d.WhenGreen != spec.GreenWork || s.Baseline != nil && s.Baseline.GuardAndSetupOK() && !s.Baseline.NoFailures()
}

// Nudge returns what a trigger means to a live run whose branch is at head.
func (s State) Nudge(head verdict.Commit, now time.Time) (Payload, bool) {
	if s.Waiting(now).For == ForTrigger {
		return s.Wake(head), true
	}
	return BaseMoved{head}, s.EndsOnGreen()
}

// Looked returns the event for what the look at a new base found.
func (s State) Looked(at verdict.Commit, v verdict.Verdict) Payload {
	if v.Green() {
		return Ended{Phase: Cancelled, Reason: ReasonBaseGreen}
	}
	return BaseChecked{at.SHA}
}

// A Cap is a step's daily-cost, which is 0 if it has none.
type Cap struct {
	Amount   spec.USD `json:"usd"`
	Workflow string   `json:"workflow"`
}
