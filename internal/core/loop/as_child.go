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

// A Parent identifies the run that started a child, and says what the child must achieve. A child
// is an ordinary run, except that its parent does all pushing and all asking of people.
type Parent struct {
	ID string `json:"id"`
	// Part says that the child has only a part of the goal. It is done with a change
	// that breaks nothing, and passes the checks in Needs.
	Part  bool     `json:"part,omitempty"`
	Needs []string `json:"needs,omitempty"`
	// Item is set if the parent is a campaign.
	Item string `json:"item,omitempty"`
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

// Seeded starts a child from its parent's best commit, and copies the parent's verdicts so that
// they are not paid for twice.
type Seeded struct {
	Baseline verdict.Verdict `json:"baseline"`
	Work     *Seed           `json:"work,omitempty"` // nil if the parent has none
}

// A Seed is a parent's best work.
type Seed struct {
	Commit  verdict.Commit  `json:"commit"`
	Changes verdict.Changes `json:"changes"`
	Verdict verdict.Verdict `json:"verdict"`
	// Objection is set if the reviewer has sent the work back.
	Objection *Opinion `json:"objection,omitempty"`
}

func (p Seeded) apply(s *State, _ Event) error {
	if !s.IsChild() || s.Lease != nil {
		return errors.New("only a child with no lease can be seeded")
	}
	s.Baseline, s.Seed, s.best = &p.Baseline, s.Base, 0
	if w := p.Work; w != nil {
		seed := Trial{Executed: Executed{Commit: w.Commit, Changes: w.Changes}, Seed: true, Verdict: &w.Verdict, Outcome: Outcome{Kept: true}}
		if w.Objection != nil {
			seed.Reviews = []Noted{{Work: Review, Opinion: w.Objection}}
		}
		s.addTrial(seed)
		s.Seed, s.best = w.Commit, len(s.Trials)
	}
	s.answered = len(s.Trials)
	return nil
}

// An Order is all that a parent can tell a child. It has no field for a check or a guard, so a
// supervising model cannot weaken them.
type Order struct {
	// Direction, if set, replaces the previous one. A model may have written it.
	Direction string      `json:"direction,omitempty"`
	Agent     spec.Agent  `json:"agent,omitzero"`
	Limits    spec.Limits `json:"limits"`
	// Conflict says why the child's work did not merge. The child restarts from the parent's work.
	Conflict string `json:"conflict,omitempty"`
}

// Ordered records an order in the child's log. It restarts a child that has ended.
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

// adaptEnding turns a child's escalation into a stop, because only its parent may ask a person.
func (s State) adaptEnding(e Ended) Ended {
	if s.IsChild() && e.Phase == Escalated {
		e.Phase = Stopped
	}
	return e
}

// Undispatched reports whether the run is a child that its parent has just set to work. No tick of
// its own is running, so another process has to dispatch one.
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

	// Judged counts the attempts that have a verdict. The next three fields are the last one's outcome.
	Judged   int   `json:"judged,omitempty"`
	Kept     bool  `json:"kept,omitempty"`
	Progress bool  `json:"progress,omitempty"`
	Stall    Stall `json:"stall,omitempty"`

	// Work is the child's best commit, unless that is the seed. Passing says that it is what was
	// asked for, and Contested that it would be with its changes to the tests accepted.
	Work      verdict.Commit `json:"work,omitzero"`
	Passing   bool           `json:"passing,omitempty"`
	Contested bool           `json:"contested,omitempty"`
	Met       float64        `json:"met,omitempty"`
	// Blocked is the question that the child's agent asked although its work passes.
	Blocked string `json:"blocked,omitempty"`
	// Failing is the first check that a failed item does not pass.
	Failing string `json:"failing,omitempty"`
}

// Resting reports whether the child has ended.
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
