package loop

import (
	"reflect"

	"github.com/looptick/looptick/internal/core/spec"
)

// This file has the events by which a person steers a live run.

// Continued sets an escalated run to work again, within new limits.
type Continued struct {
	By       string      `json:"by"`
	Guidance string      `json:"guidance,omitempty"`
	Limits   spec.Limits `json:"limits"`
}

func (p Continued) apply(s *State, e Event) error {
	// What reads the ending has to come before reopen, which removes it.
	if s.Reason() == ReasonSetup {
		s.Baseline = nil // Whatever setup lacked may be there now.
	}
	s.answerUnread = s.answerUnread || s.BlockedOnPassingWork()
	s.recordAnswer(Answer{By: p.By, Text: p.Guidance})
	s.reopen()
	s.recordContinue(p, e.At)
	s.Def.Limits = p.Limits
	s.resetStreaks()
	s.Signals.forgive()
	s.resetCouncilSpend()
	s.renew()
	return nil
}

// Continue returns the event that grants more attempts: as many as at the start
// if that is 0. Each other limit that is spent is granted again.
func (s State) Continue(by string, attempts int, guidance string) Continued {
	// The council has had money of its own.
	s.Def.Limits.Cost = s.Def.Limits.Cost.Plus(s.councilSpend.Charged())
	if s.Def.Limits.Tokens > 0 {
		s.Def.Limits.Tokens += s.councilSpend.Tokens
	}
	l, left := s.Def.Limits, s.Left()
	if attempts == 0 {
		attempts = s.granted.Attempts
	}
	l.Attempts = s.Attempts + attempts
	if left.Cost == 0 {
		l.Cost = s.Spend.Charged().Plus(s.granted.Cost)
	}
	if left.Time == 0 {
		l.Time = s.Worked + s.granted.Time
	}
	if left.Tokens == 0 && l.Tokens > 0 {
		l.Tokens = s.Spend.Tokens + s.granted.Tokens
	}
	return Continued{By: by, Guidance: guidance, Limits: l}
}

// Granted returns the limits as they were before any `continue`.
func (s State) Granted() spec.Limits { return s.granted }

// Paused keeps a run from its next piece of work. The one under way is finished.
type Paused struct {
	By string `json:"by"`
}

func (p Paused) apply(s *State, _ Event) error {
	s.PausedBy = p.By
	return nil
}

// Resumed ends a pause, or a wait for the day's money.
type Resumed struct {
	By string `json:"by,omitempty"`
}

func (Resumed) apply(s *State, _ Event) error {
	s.PausedBy, s.Deferred, s.ticked = "", nil, false
	return nil
}

// Forced records that a person overrides the checks. The best commit is
// delivered, and the run is never shown as verified.
type Forced struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
}

func (p Forced) apply(s *State, _ Event) error {
	s.Forced, s.PausedBy, s.Ending = &p, "", nil
	s.dropPartial()
	return nil
}

// Changed records that a person has changed a live run's definition.
type Changed struct {
	By     string          `json:"by"`
	Key    string          `json:"key"` // of limits, or "definition"
	Before spec.Definition `json:"before"`
	After  spec.Definition `json:"after"`
}

func (p Changed) apply(s *State, _ Event) error {
	rejudge := !s.Def.JudgesAs(p.After)
	if !reflect.DeepEqual(s.Def.Executors(), p.After.Executors()) {
		s.Handed = nil
	}
	s.followLimits(s.Def.Limits, p.After.Limits)
	s.Def, s.Changed, s.ticked = p.After, &p, false
	if rejudge {
		s.voidVerdicts()
	} else {
		s.reshare(p.Before.Limits)
	}
	return nil
}

// voidVerdicts follows a change of the checks. The best work is put to the new ones.
func (s *State) voidVerdicts() {
	s.startOver("the definition changed")
	if s.Open() == nil && s.Undelivered() {
		s.addTrial(Trial{Executed: s.Best().again(), Redefined: true})
	} else if s.Delivery != nil {
		s.setBase(s.Head(), "", "")
		s.Delivery = nil
	}
	s.dropVerdicts()
	s.dropPartial()
}
