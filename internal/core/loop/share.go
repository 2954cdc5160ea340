package loop

import (
	"math"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

func (c Child) used() Budget { return Budget{c.Attempts, c.Spend.Charged(), c.Spend.Tokens, c.Worked} }

// unused returns what is reserved for a child and not spent yet.
func (c Child) unused() Budget {
	if c.Resting() || c.Number == 0 {
		return Budget{}
	}
	return remainder(c.Limits, c.used())
}

// Reserved returns what is reserved for the working children. A share is reserved before its child
// starts, and the unused part is released when the child ends.
func (s State) Reserved() (held Budget) {
	for _, c := range s.Children.List {
		held = held.plus(c.unused())
	}
	return held
}

// overdrawn reports whether the limits no longer cover what is reserved.
func (s State) overdrawn() bool {
	if len(s.Working()) == 0 {
		return false
	}
	held, left := s.Reserved(), remainder(s.Def.Limits, s.used())
	return held.Attempts > left.Attempts || held.Cost > left.Cost || held.Time > left.Time || s.Def.Limits.Tokens > 0 && (held.Tokens > left.Tokens || held.Tokens == 0)
}

// part returns a fraction of the budget, rounded down, but never to zero.
func (a Budget) part(fraction float64) Budget {
	const cents = 100
	return Budget{
		Attempts: min(a.Attempts, max(int(float64(a.Attempts)*fraction), 1)),
		Cost:     min(a.Cost, max(spec.USD(math.Floor(float64(a.Cost)*fraction*cents)/cents), 1.0/cents)),
		Tokens:   min(a.Tokens, max(int(float64(a.Tokens)*fraction), 1)),
		Time:     min(a.Time, spec.Duration(max(time.Duration(float64(a.Time)*fraction).Truncate(time.Second), time.Second))),
	}
}

// allowing returns the limits that let a child spend more on top of used. It reports false if more
// is not enough for an attempt.
func (s State) allowing(used, more Budget) (spec.Limits, bool) {
	l, all := s.Def.Limits, used.plus(more)
	l.Attempts, l.Cost, l.Time, l.AttemptCost = all.Attempts, all.Cost, all.Time, min(l.AttemptCost, more.Cost)
	if l.Tokens > 0 {
		l.Tokens = all.Tokens
	}
	return l, more.Attempts > 0 && more.Cost > 0 && more.Time > 0 && (s.Def.Limits.Tokens == 0 || more.Tokens > 0)
}

// shares returns limits for up to n new children. It spreads the attempts over takers children, a
// number that includes those of later rounds. With holdBack, the parent keeps one share of the
// money, tokens and time.
func (s State) shares(n, takers int, holdBack bool) (all []spec.Limits) {
	left := s.Left()
	n = min(n, left.Attempts)
	for i := range n {
		parts := n - i
		if holdBack {
			parts++
		}
		share := left.part(1 / float64(parts))
		// Attempts are rounded up, as long as that leaves one for each other child.
		rest := max(takers-i, n-i)
		share.Attempts = min((left.Attempts+rest-1)/rest, left.Attempts-(n-i-1))
		limits, ok := s.allowing(Budget{}, share)
		if !ok {
			break
		}
		all, left = append(all, limits), left.minus(share)
	}
	return all
}

// grant returns new limits for one child, which may not have started yet. The child gets that
// fraction of what the other children have not reserved, or a default share if fraction is 0.
func (s State) grant(c Child, fraction float64, takers int) (spec.Limits, bool) {
	if fraction == 0 && c.unused() != (Budget{}) {
		return c.Limits, true
	}
	if c.Number != 0 {
		s.Children.List = slices.Clone(s.Children.List)
		s.Children.List[c.Number-1].Reason = ReasonCancelled // This frees the child's own share.
	}
	left := s.Left()
	more := left.part(fraction)
	if fraction == 0 {
		more = left.part(0.5)
		more.Attempts = left.part(1 / float64(max(takers, 1))).Attempts
	}
	return s.allowing(c.used(), more)
}

// reshare adapts the children to a person's change of the limits. A race gets its rounds again,
// because it can share out limits only when a round begins.
func (s *State) reshare(before spec.Limits) {
	overdrawn, l := s.overdrawn(), s.Def.Limits
	if overdrawn {
		s.recallChildren()
	}
	raised := l.Attempts > before.Attempts || l.Cost > before.Cost || l.Time > before.Time || l.Tokens > before.Tokens
	if s.Def.Supervise.Mode == spec.Race && (overdrawn || raised) {
		s.resetRounds()
	}
}
