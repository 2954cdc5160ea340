package loop

import (
	"errors"
	"time"
)

// This file has a person's word on a run's work.

// Reviewed records a person's word on the best commit. It holds for that
// commit only.
type Reviewed struct {
	Commit   string `json:"commit"`
	By       string `json:"by"`
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitempty"`
}

func (p Reviewed) apply(s *State, _ Event) error {
	if best := s.Best(); best == nil || best.Commit.SHA != p.Commit {
		return errors.New("this commit was not awaiting a review")
	}
	s.recordAnswer(Answer{By: p.By, Text: p.Reason, Approved: p.Approved})
	s.edit(s.best).Review, s.Ending = &p, nil
	s.unblock()
	if !p.Approved {
		s.Stalls = 0 // the agent has something new to go on
		s.disown("a person asked for something else", func(c Child) bool { return c.adopted == "" && c.Phase != Stopped })
		s.renew()
	}
	return nil
}

// Accepted records that a person has accepted the best commit's changes to the
// tests. The commit is verified again, by those tests alone.
type Accepted struct {
	Commit string `json:"commit"`
	By     string `json:"by"`
}

func (p Accepted) apply(s *State, _ Event) error {
	best := s.Best()
	if best == nil || best.Commit.SHA != p.Commit {
		return errors.New("this commit was not awaiting a person")
	}
	s.addTrial(Trial{Executed: best.again(), AcceptedBy: p.By})
	s.recordAnswer(Answer{By: p.By, Approved: true})
	s.Ending = nil
	s.unblock()
	return nil
}

// FailsOnlyOriginalTests reports whether the agent has said that the tests had to change,
// and only a person can let the best commit's own tests judge it.
func (s State) FailsOnlyOriginalTests() bool {
	best := s.Best()
	return s.Reason() == ReasonBlocked && best != nil && best.Verdict.FailsOnlyOriginalTests()
}

// Review returns the event for a person's word, if the run is waiting for one.
func (s State) Review(by string, approved bool, reason string) (Payload, bool) {
	if note := s.AtGate(); note != nil {
		return Gated{Stage: note.Work, By: by, Approved: approved, Reason: reason}, true
	}
	if approved && s.FailsOnlyOriginalTests() {
		return Accepted{Commit: s.Head().SHA, By: by}, true
	}
	return Reviewed{Commit: s.Head().SHA, By: by, Approved: approved, Reason: reason}, s.AwaitsPerson()
}

// Asked returns when what awaits a person was ready for them.
func (s State) Asked() time.Time {
	if note := s.AtGate(); note != nil {
		return note.At
	}
	return s.Best().Judged
}

// AwaitsPerson reports whether approve and reject apply to the run.
func (s State) AwaitsPerson() bool {
	wait, _ := s.next().(Wait)
	overdue := s.Reason() == ReasonUnanswered && s.Open() == nil && s.passing()
	return wait.For == ForReview || wait.For == ForGate || overdue || s.FailsOnlyOriginalTests() || s.BlockedOnPassingWork()
}
