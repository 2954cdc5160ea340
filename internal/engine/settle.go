package engine

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
)

// claim decides what the run needs and takes the lease for it. The lease's id
// is "" when there is nothing to do.
func (e *Engine) claim(ctx context.Context, at loop.Address, next claimable) (loop.State, string, error) {
	return e.advance(ctx, at, next, func(c *store.Change) (bool, error) {
		if c.Stale(at) {
			return false, nil
		}
		if c.Next(c.Now) == (loop.Busy{}) && e.Abandoned(ctx, c.Lease.Holder, c.Lease.Deadline) {
			c.Add(c.Lose(c.Now))
		}
		err := e.readCI(ctx, c)
		return err == nil, err
	})
}

// Conclude records what follows without any work, such as CI's answer, or that
// it is overdue.
func (e *Engine) Conclude(ctx context.Context, at loop.Address) (loop.State, error) {
	s, _, err := e.advance(ctx, at, claimable{}, func(c *store.Change) (bool, error) {
		err := e.readCI(ctx, c)
		return err == nil, err
	})
	return s, err
}

// Abandoned reports whether a claim's holder has ended, or its deadline has passed.
func (e *Engine) Abandoned(ctx context.Context, holder loop.Holder, deadline time.Time) bool {
	return time.Now().After(deadline) || holder != e.Holder && !e.Alive(ctx, holder)
}

// settle records what came of the work and gives up the lease. In the same
// write it delivers or ends the run, or claims the work that follows.
func (e *Engine) settle(ctx context.Context, s loop.State, done outcome, next claimable) (loop.State, string, error) {
	return e.advance(ctx, s.Address(), next, func(c *store.Change) (bool, error) {
		events, spend := done.events, done.spend
		if a := done.attempt; a != nil && c.Attempts < a.Attempt {
			events, spend = append([]loop.Payload{*a}, events...), spend.Plus(a.Spend)
		}
		switch {
		case !c.Holds(s.Lease.ID):
			return false, ErrTakenOver
		case c.LeaseObsolete():
			// The run was cancelled or forced meanwhile. Only the money still matters.
			c.Add(loop.Interrupted{Spend: spend})
		default:
			c.Add(events...)
		}
		c.Add(loop.Settled{Worked: spec.Duration(done.worked.Round(time.Millisecond))})
		return true, nil
	})
}
