package engine

import (
	"context"
	"errors"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
)

// claimable says which kinds of work a tick may still claim.
type claimable struct{ verify, attempt, item bool }

// allows reports whether a tick may claim work. before is the run as the tick found it.
func (o claimable) allows(work loop.Work, before loop.State) bool {
	switch {
	case work == loop.Verify, work == loop.Review, work == loop.Reflect, work == loop.RoundReflect, before.Revising() && work != loop.Attempt && !work.Afterwards():
		return o.verify
	case work.Afterwards():
		// An ending is shown first, so that nobody waits for advice on it.
		return o.attempt && before.Ending != nil
	default:
		return o.attempt
	}
}

// dailyRoom returns what daily-cost leaves for the run, and ends its wait if that is anything.
func (e *Engine) dailyRoom(c *store.Change) (dailyRoom spec.USD, capped bool) {
	if e.Cap.Workflow != "" {
		c.Ledger.Daily.Adopt(e.Cap)
	}
	dailyRoom, capped = c.Ledger.Daily.Room(c.State, c.OwnSpend().Charged().Plus(-c.Stored.OwnSpend().Charged()), c.Now)
	if c.Waiting(c.Now).For == loop.ForMoney && (dailyRoom > 0 || !capped) {
		c.Add(loop.Resumed{})
	}
	return dailyRoom, capped
}

// advance stores the events that begin adds, and all that follows from them
// without work. If the branch refuses a delivery, it stores them without it.
func (e *Engine) advance(ctx context.Context, at loop.Address, next claimable, begin func(*store.Change) (bool, error)) (s loop.State, lease string, err error) {
	var refusal *git.RefusedError
	var last *store.Change
	var item *loop.Draft // the campaign's next, if the lease is on that
	decide := func(c *store.Change) (err error) {
		last, lease, item = c, "", nil
		if proceed, err := begin(c); !proceed {
			return err
		}
		if lease, err = e.takeSteps(ctx, c, next, refusal); lease == "" && next.item && err == nil && c.Lease == nil {
			item, err = e.takeNextItem(c)
		}
		return err
	}
	s, err = e.Store.Update(ctx, at, decide)
	if errors.As(err, &refusal) && (last.Delivery != nil || last.Campaign.Batch != last.Stored.Campaign.Batch || last.Drafted != last.Stored.Drafted || last.Taught != nil || last.MergedInto != "" && last.Base != last.Stored.Base) {
		s, err = e.Store.Update(ctx, at, decide)
	}
	if err != nil {
		return s, "", err
	}
	for _, event := range last.New {
		switch event.Payload.(type) {
		case loop.Lost, loop.Moved, loop.Handed, loop.RoundEnded, loop.Directed, loop.Dropped, loop.Listed, loop.Gathered, loop.BatchDelivered, loop.Ended:
			e.Observer.Event(s, event.Payload)
		}
	}
	if item != nil {
		return item.State, item.Lease.ID, nil
	}
	if !s.Holds(lease) {
		lease = "" // The push's reply was lost, and the lease ended before we found the write.
	}
	return s, lease, nil
}

// takeSteps takes the run's next steps until one needs a lease, and returns the lease if it claims it.
func (e *Engine) takeSteps(ctx context.Context, c *store.Change, next claimable, refusal *git.RefusedError) (lease string, err error) {
	room, capped := e.dailyRoom(c)
	for c.Err() == nil {
		if err := errors.Join(e.stopIfDeclined(ctx, c), c.SyncChildren()); err != nil {
			return "", err
		}
		if moved, err := e.rebaseIfWorkflowsChanged(ctx, c, refusal); err != nil {
			return "", err
		} else if moved {
			continue
		}
		if c.DraftDue() {
			if err := e.pushDraft(ctx, c, refusal); err != nil {
				return "", err
			}
		}
		do, works := c.Next(c.Now).(loop.Do)
		outOfMoney := works && c.Paid(do.Work) && capped && room == 0
		switch {
		case !works:
			if stepped, err := e.step(ctx, c, refusal); !stepped || err != nil {
				return "", err
			}
		case outOfMoney && !c.WaitsForMoney(do.Work):
			c.Add(loop.Noted{Work: do.Work, Failed: "The repository's daily-cost is spent."})
		case outOfMoney:
			c.Add(c.Ledger.Daily.Defer(c.Now))
			return "", nil
		case next.allows(do.Work, c.Stored):
			if do.Work == loop.Verify && c.NeedsMerge() {
				if added, err := e.mergeBaseBranch(ctx, c, refusal); err != nil {
					return "", err
				} else if added {
					continue
				}
			}
			// An issue may have been closed while its item waited for a worker.
			if c.IsItem() && c.Paid(do.Work) && e.cancelIfClosed(ctx, c) || e.stopIfRuledOut(ctx, c, do.Work) {
				continue
			}
			claim := c.Claim(do.Work, e.Holder, c.Now)
			claim.Room, claim.NewSections = room, e.newSections(ctx, c, do.Work)
			c.Add(claim)
			return c.Lease.ID, nil
		default:
			return "", nil
		}
	}
	return "", nil
}

// step takes the run's next step if that needs no lease, and reports whether it did.
func (e *Engine) step(ctx context.Context, c *store.Change, refusal *git.RefusedError) (stepped bool, err error) {
	switch step := c.Next(c.Now).(type) {
	case loop.End:
		c.Add(step.Ended)
	case loop.EndTask:
		err = e.endTask(ctx, c, step.Ended)
	case loop.Hand:
		c.Add(step.Handed)
	case loop.Deliver:
		if refusal == nil {
			return true, e.deliver(ctx, c)
		}
		c.Add(e.refused(refusal))
	case loop.Record:
		// A child begins from the parent's best commit.
		if err = e.Store.Restore(ctx, c.State); err == nil {
			c.Add(step.Events...)
		}
	case loop.Adopt:
		err = e.adopt(ctx, c, step.Child)
	case loop.List:
		return e.list(ctx, c)
	case loop.Gather, loop.DeliverBatch:
		switch {
		case refusal != nil:
			c.Add(e.refused(refusal))
		case step == loop.Gather{}:
			err = e.gather(ctx, c)
		default:
			err = e.deliverBatch(ctx, c)
		}
	case loop.ProposeLessons:
		err = e.proposeLessons(ctx, c, refusal)
	default:
		return false, nil
	}
	return true, err
}

// takeNextItem claims the first work of an item that c has just started, so that this process carries on with it.
func (e *Engine) takeNextItem(c *store.Change) (*loop.Draft, error) {
	if err := c.SyncChildren(); err != nil {
		return nil, err
	}
	item := c.NewItem()
	if item != nil {
		item.Add(item.Claim(loop.Verify, e.Holder, c.Now))
		return item, item.Err()
	}
	return nil, nil
}
