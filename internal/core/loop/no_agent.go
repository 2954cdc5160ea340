package loop

import (
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// This file has runs with no agent. Somebody else does the work between ticks,
// and each tick only evaluates the checks. It counts as an attempt.

// Observes reports whether the run has no agent.
func (s State) Observes() bool { return s.Seq > 0 && s.Request == nil && !s.Def.Agent.Given() }

// Evaluate returns the event for a verdict. A red one with no progress is a stall, the first included.
func (s State) Evaluate(v verdict.Verdict) Evaluated {
	var c comparison
	if s.Baseline != nil {
		c = s.compare(v)
	}
	switch {
	case len(c.worse) > 0:
		return Evaluated{v, Outcome{Stall: Discarded, Worse: c.worse}}
	case v.Green() || c.ahead:
		return Evaluated{v, Outcome{Kept: true, Progress: c.ahead}}
	default:
		return Evaluated{v, Outcome{Kept: true, Stall: NoProgress}}
	}
}

func (s State) observe() Step {
	if s.BestVerdict().Green() && s.Def.WhenGreen != spec.GreenWatch {
		return end(Done, ReasonVerified, "")
	}
	if step := s.nextAttempt(); step != (Do{Attempt}) {
		return step
	}
	return Wait{For: ForTick}
}
