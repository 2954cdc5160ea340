package loop

import (
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Observes reports whether the run has no agent. Someone else then does the work between ticks,
// and each tick only runs the checks.
func (s State) Observes() bool { return s.Seq > 0 && s.Request == nil && !s.Def.Agent.Given() }

// Evaluate returns the event for a verdict in a run with no agent. A failing verdict with no
// progress is a stall, even if it is the first.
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
