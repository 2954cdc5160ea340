package loop

import (
	"time"

	"github.com/looptick/looptick/internal/spec"
)

// A Step is the decision on what a run does next: one of Rest, Busy, Wait, Do,
// Deliver and End.
type Step interface{ isStep() }

type (
	// Rest means that the run has ended, or is escalated.
	Rest struct{}
	// Busy means that a tick holds the lease.
	Busy struct{}
	// Wait means that nothing can be done yet. Until is zero when only a person
	// can end the wait.
	Wait struct {
		For   Waiting
		Until time.Time
	}
	// Do means that work is to be claimed.
	Do struct{ Work Work }
	// Deliver means that the best commit is to be put on its branch.
	Deliver struct{}
	// End means that an ending is to be recorded.
	End struct{ Ended Ended }
)

func (Rest) isStep()    {}
func (Busy) isStep()    {}
func (Wait) isStep()    {}
func (Do) isStep()      {}
func (Deliver) isStep() {}
func (End) isStep()     {}

// Waiting says what a run waits for.
type Waiting string

// The things that a run can wait for.
const (
	ForBackOff Waiting = "back-off"
	ForReview  Waiting = "review"
)

// ShortWait is the longest wait for which a runner is held.
const ShortWait = 2 * time.Minute

// MaxMoves is how often work is moved onto a new head before a person is asked.
const MaxMoves = 5

// Next decides what the run does next.
func (s State) Next(now time.Time) Step {
	step := s.next()
	if _, isWork := step.(Do); isWork && now.Before(s.RetryAt) {
		return Wait{For: ForBackOff, Until: s.RetryAt}
	}
	return step
}

// Waiting returns what the run waits for, if anything.
func (s State) Waiting(now time.Time) Wait {
	wait, _ := s.Next(now).(Wait)
	return wait
}

func (s State) next() Step {
	fault := s.Signals.Fault
	switch {
	case s.Seq == 0, s.Ending != nil:
		return Rest{}
	case s.Lease != nil:
		return Busy{}
	case s.Delivery != nil:
		return end(Done, ReasonVerified, "")
	case fault != nil && fault.Permanent:
		return end(Escalated, ReasonFault, fault.Message)
	case fault != nil && s.Signals.InARow >= s.Def.Limits.Errors:
		return end(Escalated, ReasonErrors, fault.Message)
	case s.Baseline == nil:
		return Do{Verify}
	case s.Baseline.Setup != nil:
		return end(Escalated, ReasonSetup, "")
	case s.Baseline.Green() && s.Def.WhenGreen == spec.GreenDone:
		return end(Done, ReasonAlreadyGreen, "")
	case s.Open() != nil:
		// The attempt under way is judged even if it spent a limit.
		return Do{Verify}
	case s.passing() && s.Baseline.Green() && s.Best().Review == nil:
		// Checks that passed before the work prove nothing about the goal.
		return Wait{For: ForReview}
	case s.passing():
		return Deliver{}
	default:
		return s.again()
	}
}

// passing reports whether the best commit passed its checks and no person has
// turned it down.
func (s State) passing() bool {
	best := s.Best()
	return best != nil && best.Verdict.Green() && !best.Rejected()
}

// again decides whether another attempt may start.
func (s State) again() Step {
	last, limits := s.Last(), s.Def.Limits
	switch spent := s.spentLimit(); {
	case last != nil && last.Blocked != "":
		return end(Escalated, ReasonBlocked, last.Blocked)
	case last != nil && !last.TimedOut && last.Commit.Tree == s.Base.Tree && s.Baseline.Green():
		return end(Stopped, ReasonNoChange, "")
	case s.Signals.Timeouts >= limits.Errors:
		return end(Escalated, ReasonTimeouts, "")
	case s.Stalls >= limits.Stall:
		return end(Escalated, ReasonStall, "")
	case spent != "" && limits.Then == spec.ThenStop:
		return end(Stopped, spent, "")
	case spent != "":
		return end(Escalated, spent, "")
	default:
		return Do{Attempt}
	}
}

func end(phase Phase, reason Reason, detail string) Step {
	return End{Ended{Phase: phase, Reason: reason, Detail: detail}}
}

// Restless reports whether the branch has moved under the run so often that
// moving the work again is not worth trying.
func (s State) Restless() bool {
	moves := 0
	for _, t := range s.Trials {
		if t.Moved {
			moves++
		}
	}
	return moves >= MaxMoves
}

// Resting reports whether nothing will happen to the run until a person acts.
func (s State) Resting() bool {
	switch s.next().(type) {
	case Rest, Wait:
		return true
	default:
		return false
	}
}

// Due reports whether a tick has something to do now, or soon enough to wait for it.
func (s State) Due(now time.Time) bool {
	switch s.Next(now.Add(ShortWait)).(type) {
	case Do, Deliver, End:
		return true
	default:
		return false
	}
}
