package loop

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// This file has the events that move a run on.

// requireLease returns an error unless a tick holds the lease.
func (x *Execution) requireLease() error {
	if x.Lease == nil {
		return errors.New("no tick holds the lease")
	}
	return nil
}

// Started begins a run, or follows the request that did. It holds the whole
// definition, so that the run does not change when the file does.
type Started struct {
	Run        int             `json:"run"`
	Definition spec.Definition `json:"definition"`
	Base       verdict.Commit  `json:"base"`
	Origin     Origin          `json:"origin"`
	Guidance   []string        `json:"guidance,omitempty"` // that people gave a child's parent
	Answers    []Answer        `json:"answers,omitempty"`  // likewise
}

func (p Started) apply(s *State, e Event) error {
	if s.Request != nil {
		s.Request, s.Def, s.Origin, s.granted = nil, p.Definition, p.Origin, p.Definition.Limits
		return nil
	}
	*s = State{
		Header:   Header{ID: e.Loop, Run: p.Run, Def: p.Definition, Origin: p.Origin, Began: e.At},
		Progress: Progress{Base: p.Base},
		Usage:    Usage{granted: p.Definition.Limits},
		Result:   Result{Trigger: p.Base.SHA},
		Steering: Steering{Guidance: p.Guidance, Answers: p.Answers},
	}
	return nil
}

// Claimed gives one tick the lease for one piece of work.
type Claimed struct {
	Holder   Holder    `json:"holder"`
	Work     Work      `json:"work"`
	Deadline time.Time `json:"deadline"`
	// Charge is what the work is taken to have cost if the tick never reports.
	Charge spec.USD `json:"charge_usd,omitempty"`
	// Room is what daily-cost leaves for the work, where there is such a cap.
	Room spec.USD `json:"room_usd,omitempty"`
}

func (p Claimed) apply(s *State, e Event) error {
	if s.Lease != nil {
		return errors.New("another tick holds the lease")
	}
	s.Lease, s.RetryAt, s.Deferred, s.ticked = &Lease{Claimed: p, ID: e.ID, Since: e.At}, time.Time{}, nil, true
	return nil
}

// Executed records an attempt. Its commit is not verified yet.
type Executed struct {
	Attempt  int             `json:"attempt"`
	Agent    string          `json:"agent,omitempty"` // where the run has had more than one
	Commit   verdict.Commit  `json:"commit"`
	Changes  verdict.Changes `json:"changes"`
	Summary  string          `json:"summary,omitempty"` // the agent's own account, which decides nothing
	Blocked  string          `json:"blocked,omitempty"`
	TimedOut bool            `json:"timed_out,omitempty"`
	Spend    verdict.Spend   `json:"spend"`
	// Pictures are those that the agent left for a judge.
	Pictures []verdict.Picture `json:"pictures,omitempty"`
	// LeftOut are the first few changes that the commit could not hold.
	LeftOut []verdict.Breach `json:"left_out,omitempty"`
}

func (p Executed) apply(s *State, e Event) error {
	if s.Baseline == nil || s.Open() != nil || p.Attempt != s.Attempts+1 {
		return errors.New("this attempt is not the one that was due")
	}
	s.Unfinished = verdict.Commit{}
	s.Attempts, s.blocked = s.Attempts+1, p.Blocked
	s.addTrial(Trial{Executed: p})
	s.charge(p.Spend)
	if p.TimedOut {
		s.Signals.Timeouts++
		s.Signals.Errors++
		s.Signals.LastErrorAt = e.At
	} else {
		s.Signals.Timeouts = 0
	}
	return s.requireLease()
}

// Faulted records a fault, and when to try again.
type Faulted struct {
	Fault   verdict.Fault `json:"fault"`
	Spend   verdict.Spend `json:"spend,omitzero"`
	RetryAt time.Time     `json:"retry_at,omitzero"`
}

func (p Faulted) apply(s *State, e Event) error {
	if s.excuse(p.Fault.Message, p.Spend, e.At) {
		return nil
	}
	s.charge(p.Spend)
	if !s.agentReplaced || !p.Fault.Executor {
		s.Signals.record(p.Fault, e.At)
		s.RetryAt = p.RetryAt
	}
	return s.requireLease()
}

// Interrupted records work that a person stopped. It is no error.
type Interrupted struct {
	Spend verdict.Spend `json:"spend,omitzero"`
	// Unfinished holds the agent's edits so far, from which its next call starts.
	Unfinished verdict.Commit `json:"unfinished,omitzero"`
}

func (p Interrupted) apply(s *State, _ Event) error {
	s.Spend, s.Unfinished = s.Spend.Plus(p.Spend), cmp.Or(p.Unfinished, s.Unfinished)
	return nil
}

// Settled gives up the lease.
type Settled struct {
	Worked spec.Duration `json:"worked"`
}

func (p Settled) apply(s *State, _ Event) error {
	if err := s.requireLease(); err != nil {
		return err
	}
	s.release(p.Worked)
	return nil
}

// release ends the lease. The council has time of its own.
func (s *State) release(worked spec.Duration) {
	if !s.Lease.Work.council() {
		s.Worked += worked
	}
	s.Lease, s.agentReplaced = nil, false
}

// Lost takes the lease from a tick that ended without settling.
type Lost struct {
	Spend  verdict.Spend `json:"spend,omitzero"`
	Worked spec.Duration `json:"worked"`
}

func (p Lost) apply(s *State, e Event) error {
	if err := s.requireLease(); err != nil {
		return err
	}
	why := "A tick was lost: " + s.Lease.Holder.String() + " ended or ran out of time without reporting."
	if !s.excuse(why, p.Spend, e.At) {
		s.Signals.record(verdict.Fault{Message: why}, e.At)
		s.charge(p.Spend)
	}
	s.release(p.Worked)
	return nil
}

// Moved records that the branch has a new head, and the work put on top of it.
// Both have to be verified. There is no Commit when there is no work yet, or
// when it did not fit and a person has asked for it to be done again.
type Moved struct {
	Base    verdict.Commit  `json:"base"`
	Commit  verdict.Commit  `json:"commit"`
	Changes verdict.Changes `json:"changes"`
	// If Base is our merge, MergedFrom is the base branch's head, and MergedInto the branch's own.
	MergedFrom string `json:"merged_from,omitempty"`
	MergedInto string `json:"merged_into,omitempty"`
}

func (p Moved) apply(s *State, _ Event) error {
	best, open := s.Best(), s.Open()
	s.setBase(p.Base, p.MergedFrom, p.MergedInto)
	s.Redo = false
	s.startOver("the branch moved")
	switch {
	case open != nil && s.Forced == nil:
		// It has no verdict yet, so it stays the same trial.
		s.edit(len(s.Trials)).Commit = cmp.Or(p.Commit, p.Base)
		return nil
	case p.Commit.SHA == "":
		return nil
	case best == nil:
		return errors.New("there is no work to move")
	}
	moved := Trial{Executed: best.again(), Moved: true}
	moved.Commit, moved.Changes = p.Commit, p.Changes
	if s.Forced != nil {
		// No check is made, and none is said to have passed.
		moved.Verdict, moved.Outcome.Kept, s.best = new(verdict.Unmade(s.Def)), true, len(s.Trials)+1
	}
	s.addTrial(moved)
	return nil
}

// Delivered records that the best commit is on a branch. It is stored by the
// same atomic update that moves the branch.
type Delivered struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Patch is the work's PatchID, if the work goes to a pull request of the loop's own.
	Patch string `json:"patch,omitempty"`
}

func (p Delivered) apply(s *State, _ Event) error {
	if best := s.Best(); best == nil || best.Commit.SHA != p.Commit {
		return errors.New("this is not the best commit")
	}
	s.Delivery, s.Pushed = &p, &p
	return nil
}

// Woken records a watching run's next trigger. The run starts over from Base,
// with what is left of its limits.
type Woken struct {
	Trigger string         `json:"trigger"`
	Base    verdict.Commit `json:"base"`
}

func (p Woken) apply(s *State, _ Event) error {
	s.retrigger(p.Trigger)
	s.setBase(p.Base, "", "")
	s.unblock()
	s.startOver("the run was triggered again")
	return nil
}

// Wake returns the event for a trigger that finds the branch at head. If that
// has not moved, the run looks at its own result again, and does not pay twice
// for a fix that nobody has merged yet.
func (s State) Wake(head verdict.Commit) Woken {
	if head.SHA == s.Trigger && s.MergedInto == "" {
		return Woken{Trigger: head.SHA, Base: s.Head()}
	}
	return Woken{Trigger: head.SHA, Base: head}
}

// Ended puts a run to rest: for good, or, when it is escalated, until a person acts.
type Ended struct {
	Phase  Phase  `json:"phase"`
	Reason Reason `json:"reason"`
	Detail string `json:"detail,omitempty"` // from outside: a fault's message, the agent's words
	By     string `json:"by,omitempty"`
	// Merging says that the conflict or the refusal is about our merge of the base branch, and not the work.
	Merging bool `json:"merging,omitempty"`
}

func (p Ended) apply(s *State, _ Event) error {
	if !slices.Contains([]Phase{Done, Escalated, Stopped, Cancelled}, p.Phase) {
		return errors.New("a run cannot end as " + string(p.Phase))
	}
	s.Ending = &p
	s.cancelBackOff()
	s.dropPartial()
	if p.Reason.aboutTheWork() {
		s.callCouncil(s.Def.Escalate.Council)
	} else {
		s.callCouncil(nil)
	}
	if p.Phase != Done {
		s.Forced = nil
	}
	return nil
}
