package tick

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/store"
)

// onward says which kinds of work a tick may still claim.
type onward struct{ verify, attempt bool }

// allows reports whether a tick that found the run as before may claim work.
func (o onward) allows(work loop.Work, before loop.State) bool {
	switch {
	case work == loop.Verify, work == loop.Reflect, work == loop.RoundReflect, before.Revising() && work != loop.Attempt && !work.Afterwards():
		return o.verify
	case work.Afterwards():
		// An ending is shown first, so that nobody waits for advice on it.
		return o.attempt && before.Ending != nil
	default:
		return o.attempt
	}
}

// claim decides what the run needs and takes the lease for it. The lease's id
// is "" when there is nothing to do.
func (e *Engine) claim(ctx context.Context, at loop.Address, next onward) (loop.State, string, error) {
	return e.advance(ctx, at, next, func(c *store.Change) (bool, error) {
		if c.Stale(at) {
			return false, nil
		}
		if c.Next(c.Now) == (loop.Busy{}) && e.Abandoned(ctx, c.Lease.Holder, c.Lease.Deadline) {
			c.Add(c.Lose(c.Now))
		}
		err := e.look(ctx, c)
		return err == nil, err
	})
}

// Conclude records what follows without any work, such as CI's answer, or that
// it is overdue.
func (e *Engine) Conclude(ctx context.Context, at loop.Address) (loop.State, error) {
	s, _, err := e.advance(ctx, at, onward{}, func(c *store.Change) (bool, error) {
		err := e.look(ctx, c)
		return err == nil, err
	})
	return s, err
}

// Abandoned reports whether a claim's holder or its deadline has ended.
func (e *Engine) Abandoned(ctx context.Context, holder loop.Holder, deadline time.Time) bool {
	return time.Now().After(deadline) || holder != e.Holder && !e.Alive(ctx, holder)
}

// settle records what came of the work and gives up the lease. In the same
// write it delivers or ends the run, or claims the work that follows.
func (e *Engine) settle(ctx context.Context, s loop.State, done outcome, next onward) (loop.State, string, error) {
	return e.advance(ctx, s.Address(), next, func(c *store.Change) (bool, error) {
		switch {
		case !c.Holds(s.Lease.ID):
			return false, ErrTakenOver
		case c.Unwanted():
			// The run was cancelled or forced meanwhile. Only the money still matters.
			c.Add(loop.Interrupted{Spend: done.spend})
		default:
			c.Add(done.events...)
		}
		c.Add(loop.Settled{Worked: spec.Duration(done.worked.Round(time.Millisecond))})
		return true, nil
	})
}

// room returns what daily-cost leaves for the run, and ends its wait if that is anything.
func (e *Engine) room(c *store.Change) (room spec.USD, capped bool) {
	if e.Cap.Workflow != "" {
		c.Ledger.Daily.Adopt(e.Cap)
	}
	room, capped = c.Ledger.Daily.Room(c.State, c.OwnSpend().Charged().Plus(-c.Stored.OwnSpend().Charged()), c.Now)
	if c.Waiting(c.Now).For == loop.ForMoney && (room > 0 || !capped) {
		c.Add(loop.Resumed{})
	}
	return room, capped
}

// advance stores the events that begin adds, and all that follows from them
// without work. If the branch refuses a delivery, it stores them without it.
func (e *Engine) advance(ctx context.Context, at loop.Address, next onward, begin func(*store.Change) (bool, error)) (s loop.State, lease string, err error) {
	var refusal *git.RefusedError
	var last *store.Change
	decide := func(c *store.Change) error {
		last, lease = c, ""
		if proceed, err := begin(c); !proceed {
			return err
		}
		room, capped := e.room(c)
		for c.Err() == nil {
			if err := c.Relate(); err != nil {
				return err
			}
			if moved, err := e.outrunWorkflows(ctx, c); err != nil {
				return err
			} else if moved {
				continue
			}
			switch step := c.Next(c.Now).(type) {
			case loop.End:
				c.Add(step.Ended)
			case loop.Deliver:
				if refusal != nil {
					c.Add(e.refused(refusal))
				} else if err := e.deliver(ctx, c); err != nil {
					return err
				}
			case loop.Hand:
				c.Add(step.Handed)
			case loop.Record:
				// A child begins from the parent's best commit.
				if err := e.Store.Restore(ctx, c.State); err != nil {
					return err
				}
				c.Add(step.Events...)
			case loop.Adopt:
				if err := e.adopt(ctx, c, step.Child); err != nil {
					return err
				}
			case loop.Teach:
				if err := e.teach(ctx, c, refusal); err != nil {
					return err
				}
			case loop.Do:
				broke := step.Work.Paid() && capped && room == 0
				switch {
				case broke && step.Work.Optional():
					c.Add(loop.Noted{Work: step.Work, Failed: "The repository's daily-cost is spent."})
					continue
				case broke:
					c.Add(c.Ledger.Daily.Defer(c.Now))
				case next.allows(step.Work, c.Stored):
					claim := c.Claim(step.Work, e.Holder, c.Now)
					claim.Room = room
					c.Add(claim)
					lease = c.Lease.ID
				}
				return nil
			default:
				return nil
			}
		}
		return nil
	}
	s, err = e.Store.Update(ctx, at, decide)
	if errors.As(err, &refusal) && (last.Delivery != nil || last.Taught != nil) {
		s, err = e.Store.Update(ctx, at, decide)
	}
	if err != nil {
		return s, "", err
	}
	for _, event := range last.New {
		switch event.Payload.(type) {
		case loop.Lost, loop.Moved, loop.Handed, loop.RoundEnded, loop.Directed, loop.Dropped:
			e.Bench.Observer.Event(s, event.Payload)
		}
	}
	if !s.Holds(lease) {
		lease = "" // the reply was lost, and so was the lease before we heard
	}
	return s, lease, nil
}
