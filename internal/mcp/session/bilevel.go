package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/mcp/journal"
)

// An InnerLoop reports how an inner loop of a bilevel loop ended.
type InnerLoop struct {
	Ending
	Steps    int    `json:"steps"`
	Guidance string `json:"guidance"`
}

// innerLoops holds the inner loops of a bilevel loop. They share a folder, so only one works at a
// time.
type innerLoops struct {
	loops    []*ownedLoop
	guidance []string
}

// RunBilevel is like Run, but an outer judge decides which inner loop works next, and with what
// guidance.
func (s *Session) RunBilevel(ctx context.Context, d RunRequest, progress Progress) (RunResult, error) {
	if _, err := s.driver(d.Driver); err != nil {
		return RunResult{}, err
	}
	if err := s.needModel(); err != nil {
		return RunResult{}, err
	}
	var inners innerLoops
	ran, err := s.drive(ctx, d, progress, func(ctx context.Context, run drivenLoop) error {
		for {
			if err := run.oversee(ctx, &inners); err != nil {
				return err
			}
		}
	})
	ran.Inner = []InnerLoop{}
	for i, l := range inners.loops {
		_ = s.end(l, journal.Stopped, "outer_ended", "") // it may have ended already
		st := l.state()
		ran.Inner = append(ran.Inner, InnerLoop{endingOf(st), st.Iterations, inners.guidance[i]})
	}
	return ran, err
}

// oversee asks the outer judge for one decision, and carries it out. Every decision takes a step or
// ends a loop, so the step limit also bounds the decisions.
func (run drivenLoop) oversee(ctx context.Context, inners *innerLoops) error {
	if err := run.halted(); err != nil {
		return err
	}
	o := journal.Outer{State: run.loop.state(), Guidance: inners.guidance}
	o.Remaining = o.StepsLeft(run.maxSteps)
	for _, l := range inners.loops {
		o.Inner = append(o.Inner, l.state())
	}
	run.progress("asking the outer judge")
	d, spend, unusable := run.adviser(o.Dir(), string(loop.Oversee)).Oversee(ctx, o)
	if err := cmp.Or(run.record(run.loop, charge("outer judge", spend)...), ctx.Err()); err != nil {
		return err
	} else if unusable != nil {
		return halt{journal.Errored, "outer_judge_failed", "The outer judge gave no decision: " + unusable.Error() + "."}
	}
	if err := run.record(run.loop, journal.Decided{Decision: d}); err != nil {
		return err
	}
	run.progress(fmt.Sprintf("the outer judge says %s: %s", d.Action, spec.Headline(d.Reason, 200)))

	switch d.Action {
	case loop.Finish:
		return halt{o.FinalStatus(), "outer_finished", d.Reason}
	case loop.Kill:
		return run.end(inners.loops[d.Child-1], journal.Stopped, "killed", d.Reason)
	case loop.Spawn:
		inner, err := run.open(ctx, journal.Opened{Config: o.Config, Driver: o.Driver, Parent: o.ID, Start: o.Start, Unguarded: o.Unguarded})
		if err != nil {
			return err
		}
		inners.loops, inners.guidance = append(inners.loops, inner), append(inners.guidance, d.Guidance)
		d.Child = len(inners.loops)
	case loop.Update:
		inners.guidance[d.Child-1] = cmp.Or(d.Guidance, inners.guidance[d.Child-1])
	}
	return run.runInner(ctx, inners.loops[d.Child-1], inners.guidance[d.Child-1], o.InnerSteps(d))
}

// runInner lets an inner loop take up to that many steps. It stops early if the agent is blocked.
func (run drivenLoop) runInner(ctx context.Context, inner *ownedLoop, guidance string, steps int) error {
	for range steps {
		report, err := run.step(ctx, inner, guidance)
		if why, halted := errors.AsType[halt](err); halted {
			_ = run.end(inner, why.status, why.reason, why.message) // the caller reports the outer loop's ending
		}
		if err != nil || report.Blocked != "" {
			return err
		}
	}
	return nil
}
