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

// An InnerLoop is how one of a bilevel loop's inner loops ended.
type InnerLoop struct {
	Ending
	Steps    int    `json:"steps"`
	Guidance string `json:"guidance"`
}

// A brood is a bilevel loop's inner loops. They share a folder, so one works at a time.
type brood struct {
	loops    []*owned
	guidance []string
}

// RunBilevel is Run with an outer judge, which says which inner loop works next, and how.
func (c *Coordinator) RunBilevel(ctx context.Context, d Drive, progress Progress) (Ran, error) {
	if _, err := c.driver(d.Driver); err != nil {
		return Ran{}, err
	}
	if err := c.needModel(); err != nil {
		return Ran{}, err
	}
	var b brood
	ran, err := c.drive(ctx, d, progress, func(ctx context.Context, run driving) error {
		for {
			if err := run.oversee(ctx, &b); err != nil {
				return err
			}
		}
	})
	ran.Inner = []InnerLoop{}
	for i, l := range b.loops {
		_ = c.end(l, journal.Stopped, "outer_ended", "") // it may have ended already
		h := l.state()
		ran.Inner = append(ran.Inner, InnerLoop{endingOf(h), h.Iterations, b.guidance[i]})
	}
	return ran, err
}

// oversee asks for one decision, and carries it out. Each takes a step or ends a loop, so they are bounded too.
func (run driving) oversee(ctx context.Context, b *brood) error {
	if err := run.halted(); err != nil {
		return err
	}
	o := journal.Outer{State: run.loop.state(), Guidance: b.guidance}
	o.Steps = o.State.Steps(run.most)
	for _, l := range b.loops {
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
		return halt{o.Finishes(), "outer_finished", d.Reason}
	case loop.Kill:
		return run.end(b.loops[d.Child-1], journal.Stopped, "killed", d.Reason)
	case loop.Spawn:
		inner, err := run.open(journal.Opened{Config: o.Config, Driver: o.Driver, Parent: o.ID})
		if err != nil {
			return err
		}
		b.loops, b.guidance = append(b.loops, inner), append(b.guidance, d.Guidance)
		d.Child = len(b.loops)
	case loop.Update:
		b.guidance[d.Child-1] = cmp.Or(d.Guidance, b.guidance[d.Child-1])
	}
	return run.stint(ctx, b.loops[d.Child-1], b.guidance[d.Child-1], o.Stint(d))
}

// stint lets an inner loop take some steps.
func (run driving) stint(ctx context.Context, inner *owned, guidance string, steps int) error {
	for range steps {
		report, err := run.step(ctx, inner, guidance)
		if why, halted := errors.AsType[halt](err); halted {
			_ = run.end(inner, why.state, why.reason, why.message) // the outer loop's end is what counts
		}
		if err != nil || report.Blocked != "" {
			return err
		}
	}
	return nil
}
