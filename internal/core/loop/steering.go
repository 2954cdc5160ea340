package loop

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

// Steering holds what people have told a run.
//
// Guidance and Answers only grow. Forced is cleared by any ending but Done.
type Steering struct {
	Guidance    []string
	Answers     []Answer
	PausedBy    string
	Forced      *Forced
	Changed     *Changed   // the latest change of the definition
	Continued   *Continued // the latest `continue`
	continuedAt time.Time
}

// recordContinue keeps what a person said with `continue`, which also ends a pause.
func (t *Steering) recordContinue(c Continued, at time.Time) {
	if c.Guidance != "" {
		t.Guidance = append(slices.Clip(t.Guidance), c.Guidance)
	}
	t.Continued, t.continuedAt, t.PausedBy = &c, at, ""
}

// Continued restarts an escalated run with new limits.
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
	if s.IsCampaign() {
		s.continueCampaign()
	}
	s.answerUnread = s.answerUnread || s.BlockedOnPassingWork()
	s.recordAnswer(Answer{By: p.By, Text: p.Guidance})
	s.reopen()
	s.recordContinue(p, e.At)
	s.Def.Limits = p.Limits
	s.resetStreaks()
	s.Signals.reset()
	s.resetCouncilSpend()
	s.tasksFrom = len(s.Tasks)
	s.resetRounds()
	return nil
}

// Continue returns the event that grants more attempts. If attempts is 0, it grants as many as the
// run started with. Every other limit that is spent is granted again.
func (s State) Continue(by string, attempts int, guidance string) Continued {
	if l := s.Def.Limits; s.IsCampaign() { // Its limits are each item's.
		l.Attempts = cmp.Or(attempts, l.Attempts)
		return Continued{By: by, Guidance: guidance, Limits: l}
	}
	// What councils spent does not count against the run, so the limits rise by as much.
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

// Paused stops a run from claiming more work. Work that is under way is finished.
type Paused struct {
	By string `json:"by"`
}

func (p Paused) apply(s *State, _ Event) error {
	s.PausedBy = p.By
	return nil
}

// Resumed ends a pause, or a wait for the daily budget.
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
	Key    string          `json:"key"` // a key of limits, or "definition"
	Before spec.Definition `json:"before"`
	After  spec.Definition `json:"after"`
}

func (p Changed) apply(s *State, _ Event) error {
	// JudgesAs is part of this event's meaning, so its answer for an existing key must never change.
	rejudge := !s.Def.JudgesAs(p.After)
	if !reflect.DeepEqual(s.Def.Executors(), p.After.Executors()) {
		s.Handed = nil
	}
	s.followLimits(s.Def.Limits, p.After.Limits)
	s.Def, s.Changed, s.ticked = p.After, &p, false
	switch {
	case s.IsCampaign():
		s.Campaign.short = false
		s.Campaign.editBatch(func(b *Batch) { b.stale = b.stale || rejudge })
	case rejudge && !s.BetweenTasks():
		s.reverify()
	default:
		s.reshare(p.Before.Limits)
	}
	return nil
}

// reverify drops the verdicts after a change of the checks, so that the new checks run on the base
// and on the best work.
func (s *State) reverify() {
	s.dropPendingWork("the definition changed")
	if s.Open() == nil && s.Undelivered() {
		s.addTrial(Trial{Executed: s.Best().workOnly(), Redefined: true})
	} else if s.Delivery != nil {
		s.setBase(s.deliveredHead(), Merged{})
		s.Delivery = nil
	}
	s.dropVerdicts()
	s.dropPartial()
}

// An Answer is a person's reply to an agent that said it was blocked.
type Answer struct {
	Question string `json:"question"` // in the agent's words
	By       string `json:"by"`
	Text     string `json:"text,omitempty"`
	// Approved says that the person accepted the work as it stood.
	Approved bool `json:"approved,omitempty"`
}

// recordAnswer keeps a person's reply together with the question, if the run is escalated over one.
func (s *State) recordAnswer(a Answer) {
	if s.Reason() == ReasonBlocked {
		a.Question = s.Ending.Detail
		s.Answers = append(slices.Clip(s.Answers), a)
	}
}

// OtherGuidance returns the guidance that answers no question.
func (s State) OtherGuidance() []string {
	return slices.DeleteFunc(slices.Clone(s.Guidance), func(text string) bool {
		return slices.ContainsFunc(s.Answers, func(a Answer) bool { return a.Text == text })
	})
}

// passesButBlocked reports whether the best commit passes its checks, but must not
// be delivered because the agent has said that it needs a person.
func (s State) passesButBlocked() bool {
	if s.blocked == "" || s.Supervised() || !s.passing() || s.Delivery != nil {
		return false
	}
	// A metric with no target ends when the agent can do no more, which casts no doubt on its earlier work.
	best := s.Best()
	return best.Review == nil && (best.Blocked != "" || !s.Def.OpenEnded())
}

// BlockedOnPassingWork reports whether the run is escalated over the agent's
// question although the checks pass, so that a person may also approve or reject.
func (s State) BlockedOnPassingWork() bool {
	return s.Reason() == ReasonBlocked && s.Open() == nil && s.passesButBlocked()
}
