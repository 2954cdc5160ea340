package loop

import (
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// OwnSpend is the run's spend without its children's.
func (s State) OwnSpend() verdict.Spend { return s.Spend.Minus(s.Children.Spend) }

// UnknownCost is what the call under the lease is charged if its cost is not known.
func (s State) UnknownCost() spec.USD {
	share, _ := s.Caps()
	return s.unknownCost(share)
}

// unknownCost is what a call that may spend so much is charged, if its cost is not known.
func (s State) unknownCost(most spec.USD) spec.USD {
	if s.Lease != nil && (s.Lease.Work.council() || s.Lease.Work == Review) {
		return most
	}
	return s.Def.Limits.AttemptCost
}

// Spent returns the run's spend as it is shown. A call that was cut off by a cancellation is
// charged as a lost one until its tick reports.
func (s State) Spent() verdict.Spend {
	if s.LeaseObsolete() && s.Lease != nil {
		return s.Spend.Plus(s.lostSpend())
	}
	return s.Spend
}

// A Budget is what is left of a run's limits.
type Budget struct {
	Attempts int
	Cost     spec.USD
	Tokens   int // meaningless unless limits.tokens is set
	Time     spec.Duration
}

func (a Budget) plus(b Budget) Budget {
	return Budget{a.Attempts + b.Attempts, a.Cost.Plus(b.Cost), a.Tokens + b.Tokens, a.Time + b.Time}
}

// minus subtracts b, and stops each amount at zero.
func (a Budget) minus(b Budget) Budget {
	return Budget{max(0, a.Attempts-b.Attempts), max(0, a.Cost.Plus(-b.Cost)), max(0, a.Tokens-b.Tokens), max(0, a.Time-b.Time)}
}

func remainder(l spec.Limits, used Budget) Budget {
	return Budget{l.Attempts, l.Cost, l.Tokens, l.Time}.minus(used)
}

func (s State) used() Budget { return Budget{s.Attempts, s.Spend.Charged(), s.Spend.Tokens, s.Worked} }

// Left returns the part of the limits that is not spent, reserved for a child, or set aside.
func (s State) Left() Budget {
	return remainder(s.Def.Limits, s.used().plus(s.Reserved()).plus(Budget{Cost: s.setAside()}))
}

// Unspent returns the money that is left for judges, the reviewer and the council.
func (s State) Unspent() spec.USD { return remainder(s.Def.Limits, s.used().plus(s.Reserved())).Cost }

// readerShare is what attempts leave for one who reads their work. It does not grow with the limit that `continue` raises.
func (s State) readerShare() spec.USD {
	if s.Supervised() {
		// A child is given money in small amounts, but never less than its attempt-cost.
		return (s.Def.Limits.AttemptCost / 5).Plus(0)
	}
	return min(s.Def.Limits.AttemptCost, (s.granted.Cost / 5).Plus(0))
}

// setAside is the money that attempts may not spend: a share for the judges, and one for the reviewer. The council
// sits when there is no result for those to read, so it needs a share only if they have none.
func (s State) setAside() (held spec.USD) {
	if s.Def.Has(spec.KindJudge) {
		held = s.readerShare()
	}
	if s.Reviewer().Given() || held == 0 && len(s.Def.Escalate.Council) > 0 && s.Def.Limits.Then != spec.ThenStop {
		held = held.Plus(s.readerShare())
	}
	return held
}

// MostSpend is the most that the work under the lease may still spend.
func (s State) MostSpend() spec.USD {
	most, _ := s.Caps()
	switch {
	case s.Lease.Work.Consults():
		return most
	case s.Open() != nil:
		return s.JudgeCap()
	case s.Lease.Room > 0:
		return min(most.Plus(s.JudgeCap()), s.Lease.Room)
	default:
		return most.Plus(s.JudgeCap())
	}
}

// Caps returns the most money and time that the next call of an agent may use.
func (s State) Caps() (spec.USD, spec.Duration) {
	left := s.Left()
	if s.Lease != nil && s.Lease.Work.council() {
		// A council is often called when the run's time is spent, and its own does not count.
		left.Cost, left.Time = s.councilShare(), s.Def.Limits.AttemptTime
	}
	if s.Lease != nil && s.Lease.Work == Review {
		left.Cost, left.Time = s.reviewBudget(), reviewTime
	}
	if s.Lease != nil && s.Lease.Room > 0 {
		left.Cost = min(left.Cost, s.Lease.Room)
	}
	return min(s.Def.Limits.AttemptCost, left.Cost), min(s.Def.Limits.AttemptTime, left.Time)
}

// spentLimit names a limit that has run out, if one has.
func (s State) spentLimit() Reason {
	switch left := s.Left(); {
	case left.Cost == 0:
		return ReasonCost
	case left.Tokens == 0 && s.Def.Limits.Tokens > 0:
		return ReasonTokens
	case left.Time == 0:
		return ReasonTime
	case left.Attempts == 0:
		return ReasonAttempts
	default:
		return ""
	}
}
