package loop

import (
	"errors"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// AsChild holds what a child run has received from its parent.
//
// Only SyncChild writes the events that seed a child and give it orders.
type AsChild struct {
	Seed      verdict.Commit // the commit that the child started from
	Direction string
	Conflict  string // why the child's last work did not merge
	orders    int    // how many orders the child has had, counting the one that started it
	sentBack  int    // the trial that the parent sent back for more work
	ticked    bool   // a tick has claimed the run since it was last set to work
}

// A Parent is the run that started a child, and what it wants of it.
type Parent struct {
	ID string `json:"id"`
	// Part says that the child has only a part of the goal. It is done with a change
	// that breaks nothing, and passes the checks in Needs.
	Part  bool     `json:"part,omitempty"`
	Needs []string `json:"needs,omitempty"`
}

// IsChild reports whether another run supervises this one.
func (s State) IsChild() bool { return s.Origin.Parent != nil }

// Root returns the address of the run that people deal with: a child's parent, or else the run.
func (s State) Root() Address {
	if s.IsChild() {
		return Address{ID: s.Origin.Parent.ID, Run: s.Run}
	}
	return s.Address()
}

// HasPart reports whether the run is a child with only a part of the goal.
func (s State) HasPart() bool { return s.IsChild() && s.Origin.Parent.Part }

// Seeded has a child begin where its parent stands, with the verdicts that the
// parent has paid for.
type Seeded struct {
	Baseline verdict.Verdict `json:"baseline"`
	Work     *Seed           `json:"work,omitempty"` // nil if the parent has none
}

// A Seed is a parent's best work.
type Seed struct {
	Commit  verdict.Commit  `json:"commit"`
	Changes verdict.Changes `json:"changes"`
	Verdict verdict.Verdict `json:"verdict"`
}

func (p Seeded) apply(s *State, _ Event) error {
	if !s.IsChild() || s.Lease != nil {
		return errors.New("only a child that is not at work can be seeded")
	}
	s.Baseline, s.Seed, s.best = &p.Baseline, s.Base, 0
	if w := p.Work; w != nil {
		seed := Trial{Executed: Executed{Commit: w.Commit, Changes: w.Changes}, Seed: true, Verdict: &w.Verdict, Outcome: Outcome{Kept: true}}
		s.addTrial(seed)
		s.Seed, s.best = w.Commit, len(s.Trials)
	}
	s.answered = len(s.Trials)
	return nil
}

// An Order is all that a parent can tell a child. It has no place for a check or a guard.
type Order struct {
	// Direction, if any, replaces the last. A model may have written it.
	Direction string      `json:"direction,omitempty"`
	Agent     spec.Agent  `json:"agent,omitzero"`
	Limits    spec.Limits `json:"limits"`
	// Conflict says why the child's work did not merge. It starts over from the parent's.
	Conflict string `json:"conflict,omitempty"`
}

// Ordered records an order in the child's log. It sets a child that has stopped to work again.
type Ordered struct {
	Order
}

func (p Ordered) apply(s *State, _ Event) error {
	if !s.IsChild() {
		return errors.New("only a child takes orders")
	}
	if p.Direction != "" {
		s.Direction = p.Direction
	}
	if p.Agent.Given() {
		s.handOver(Handed{From: s.Executor().String(), To: p.Agent, Place: len(s.Def.Next)})
	}
	if s.Ending != nil && s.Ending.Phase == Done {
		s.sentBack = s.best
	}
	s.Def.Limits, s.Conflict, s.Ending, s.ticked = p.Limits, p.Conflict, nil, false
	s.resetStreaks()
	s.Signals.reset()
	s.orders++
	return nil
}

// SentBack reports whether the child was done, and its parent has sent it back to work on that commit.
func (s State) SentBack() bool { return s.best != 0 && s.best == s.sentBack }

// satisfies reports whether a child's best commit is what its parent asked for.
func (s State) satisfies(best *Trial) bool {
	switch v := best.Verdict; {
	case best.Commit.Tree == s.Seed.Tree && len(best.Pictures) == 0 && !best.Outcome.Progress, s.SentBack():
		return false
	case !s.HasPart():
		return v.PassedExceptManual()
	default:
		unmet := func(name string) bool { return v.Result(name).Status != verdict.Passed }
		return !slices.ContainsFunc(s.Origin.Parent.Needs, unmet) && !v.AnyFailsOriginalTests()
	}
}

// adaptEnding returns an ending as it applies to this run: a child stops where another would ask a person.
func (s State) adaptEnding(e Ended) Ended {
	if s.IsChild() && e.Phase == Escalated {
		e.Phase = Stopped
	}
	return e
}

// Undispatched reports whether the run is a child whose latest move was its parent's
// doing, so that no tick of its own is there to start the next.
func (s State) Undispatched() bool {
	return s.IsChild() && s.Ending == nil && s.Lease == nil && !s.ticked
}

// A ChildStatus is what a parent knows of a child.
type ChildStatus struct {
	Phase   Phase   `json:"phase"`
	Reason  Reason  `json:"reason,omitempty"`
	Detail  string  `json:"detail,omitempty"`
	Waiting Waiting `json:"waiting,omitempty"`

	Attempts int           `json:"attempts,omitempty"`
	Spend    verdict.Spend `json:"spend,omitzero"`
	Worked   spec.Duration `json:"worked,omitempty"`

	// Judged counts its attempts that have had a verdict. The rest is the last one's outcome.
	Judged   int   `json:"judged,omitempty"`
	Kept     bool  `json:"kept,omitempty"`
	Progress bool  `json:"progress,omitempty"`
	Stall    Stall `json:"stall,omitempty"`

	// Work is its best commit, if that is its own. Passing says that it is what was
	// asked for, and Contested that it would be with its changes to the tests accepted.
	Work      verdict.Commit `json:"work,omitzero"`
	Passing   bool           `json:"passing,omitempty"`
	Contested bool           `json:"contested,omitempty"`
	Met       float64        `json:"met,omitempty"`
	// Blocked is the question that the child's agent asked although its work passes.
	Blocked string `json:"blocked,omitempty"`
}

// Resting reports whether the child has come to an ending.
func (t ChildStatus) Resting() bool { return t.Reason != "" }

func (s State) childStatus() ChildStatus {
	t := ChildStatus{Phase: s.Phase(), Reason: s.Reason(), Attempts: s.Attempts, Spend: s.Spent(), Worked: s.Worked, Met: s.BestVerdict().Met()}
	if s.Ending != nil {
		t.Detail = s.Ending.Detail
	} else if s.Deferred != nil {
		t.Waiting = ForMoney
	}
	if all := s.Outcomes(); len(all) > 0 {
		last := all[len(all)-1]
		t.Judged, t.Kept, t.Progress, t.Stall = len(all), last.Kept, last.Progress, last.Stall
	}
	if best := s.Best(); best != nil && !best.Seed {
		t.Work, t.Passing = best.Commit, s.passing()
		t.Contested = t.Reason == ReasonBlocked && best.Verdict.AnyFailsOriginalTests()
		if t.Passing {
			t.Blocked = s.blocked
		}
	}
	return t
}
