package loop

import (
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// This file has runs with no agent. Somebody else does the work between ticks,
// and each tick only evaluates the checks. It counts as an attempt.

// Observes reports whether the run has no agent.
func (s State) Observes() bool { return s.Seq > 0 && s.Request == nil && !s.Def.Agent.Given() }

// Evaluated records a tick of such a run. It costs nothing, and so needs no lease.
type Evaluated struct {
	Verdict verdict.Verdict `json:"verdict"`
	Outcome Outcome         `json:"outcome"`
}

func (p Evaluated) apply(s *State, e Event) error {
	s.Attempts++
	if s.Baseline == nil {
		s.Baseline = &p.Verdict
	}
	trial := Trial{Executed: Executed{Attempt: s.Attempts, Commit: s.Base}, Verdict: &p.Verdict, Outcome: p.Outcome, Judged: e.At}
	// Nothing can be discarded here, so the next is compared with this one.
	s.addTrial(trial)
	s.best = len(s.Trials)
	s.countStall(p.Outcome.Stall != "")
	return nil
}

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
	if step := s.again(); step != (Do{Attempt}) {
		return step
	}
	return Wait{For: ForTick}
}
