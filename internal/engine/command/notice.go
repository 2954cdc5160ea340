package command

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
)

// This file has what a run is told of the repository, without a command.

// Nudge tells a live run of a trigger that found its branch at head.
func (svc Service) Nudge(ctx context.Context, at loop.Address, t loop.Trigger, head verdict.Commit) (loop.State, error) {
	return svc.Store.Update(ctx, at, func(c *store.Change) error {
		// A run that has ended meanwhile leaves the trigger to start the next.
		if event, applies := c.Nudge(head, c.Now); c.Live() && c.Ledger.Fire(c.ID, t) && applies {
			c.Add(event)
		}
		return nil
	})
}

// Trigger tells a live run of a trigger, when the branch that it follows is at head. Unless
// that wakes the run, the trigger is queued. It is left alone if the run has ended meanwhile.
func (svc Service) Trigger(ctx context.Context, at loop.Address, q ledger.QueuedRun, head verdict.Commit) (loop.State, error) {
	return svc.Store.Update(ctx, at, func(c *store.Change) error {
		if !c.Live() || !c.Ledger.Take(c.ID, q.Origin) {
			return nil
		}
		event, applies := c.Nudge(head, c.Now)
		if _, woken := event.(loop.Woken); !woken || !q.Origin.SameTarget(c.Origin) {
			c.Ledger.Enqueue(c.ID, q)
		}
		if applies {
			c.Add(event)
		}
		return nil
	})
}

// Discard drops a queued trigger whose run cannot start.
func (svc Service) Discard(ctx context.Context, id string, queued loop.Origin) error {
	return svc.Store.Amend(ctx, func(l *ledger.Ledger) { l.Take(id, queued) })
}

// Advance moves the comment cursor to a comment, all before which are dealt with.
func (svc Service) Advance(ctx context.Context, comment int64, written time.Time) error {
	return svc.Store.Amend(ctx, func(l *ledger.Ledger) { l.Inbox.Advance(comment, written) })
}

// Dismiss cancels a run whose escalation issue was found closed while it stood as s.
func (svc Service) Dismiss(ctx context.Context, s loop.State, by string) (loop.State, error) {
	return svc.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		// If anything has happened since, it may be we who closed it.
		if c.Seq == s.Seq {
			c.Add(loop.IssueReleased{}, loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonDismissed, By: by})
		}
		return nil
	})
}

// Close cancels a run whose pull request, or whose issue, is no longer open.
func (svc Service) Close(ctx context.Context, at loop.Address) (loop.State, error) {
	return svc.end(ctx, at, loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonClosed})
}

// Halt stops a run that the workflow's set-up does not let us carry on.
func (svc Service) Halt(ctx context.Context, at loop.Address, cause string) (loop.State, error) {
	return svc.end(ctx, at, loop.Ended{Phase: loop.Stopped, Reason: loop.ReasonPermission, Detail: svc.Secrets.Redact(cause)})
}

func (svc Service) end(ctx context.Context, at loop.Address, ending loop.Ended) (loop.State, error) {
	return svc.Store.Update(ctx, at, func(c *store.Change) error {
		if c.Live() {
			c.Add(ending)
		}
		return nil
	})
}
