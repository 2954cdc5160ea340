package loop

import "github.com/looptick/looptick/internal/spec"

// Spend is what agents' calls cost.
type Spend struct {
	Reported spec.USD `json:"cost_usd,omitempty"`
	Tokens   int      `json:"tokens,omitempty"`
	// Unknown counts calls whose cost was not reported, and Assumed is what they
	// were charged.
	Unknown int      `json:"unknown,omitempty"`
	Assumed spec.USD `json:"assumed_usd,omitempty"`
}

// Plus returns the sum of two spends.
func (a Spend) Plus(b Spend) Spend {
	return Spend{a.Reported.Plus(b.Reported), a.Tokens + b.Tokens, a.Unknown + b.Unknown, a.Assumed.Plus(b.Assumed)}
}

// Charged is the amount that counts against limits.cost.
func (a Spend) Charged() spec.USD { return a.Reported.Plus(a.Assumed) }

// SpendOf returns the spend of one call of an agent; cost is nil when it was
// not reported. A named agent is then charged limits.attempt-cost, whereas a
// command may well be free.
func (s State) SpendOf(agent spec.Agent, cost *spec.USD, tokens int) Spend {
	switch {
	case cost != nil:
		return Spend{Reported: cost.Plus(0), Tokens: tokens}
	case agent.Named():
		share, _ := s.Caps()
		return Spend{Tokens: tokens, Unknown: 1, Assumed: s.unknownCost(share)}
	default:
		return Spend{Tokens: tokens, Unknown: 1}
	}
}

// unknownCost is what a call that may spend so much is charged, if its cost is not known.
func (s State) unknownCost(most spec.USD) spec.USD {
	if s.Lease != nil && s.Lease.Work.council() {
		return most
	}
	return s.Def.Limits.AttemptCost
}

// Spent is the run's spend as it is shown. A call that a cancellation cut off
// counts as lost until its tick reports.
func (s State) Spent() Spend {
	if s.Unwanted() && s.Lease != nil {
		return s.Spend.Plus(s.Lease.forfeit())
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

// Left returns what is left of the limits.
func (s State) Left() Budget {
	l := s.Def.Limits
	return Budget{
		Attempts: max(0, l.Attempts-s.Attempts),
		Cost:     max(0, l.Cost.Plus(-s.Spend.Charged())),
		Tokens:   max(0, l.Tokens-s.Spend.Tokens),
		Time:     max(0, l.Time-s.Worked),
	}
}

// Caps returns the bounds of the next call of an agent.
func (s State) Caps() (spec.USD, spec.Duration) {
	left := s.Left()
	if s.Lease != nil && s.Lease.Work.council() {
		// It is often a spent limit that the council is called about.
		left.Cost, left.Time = s.councilShare(), s.Def.Limits.AttemptTime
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
