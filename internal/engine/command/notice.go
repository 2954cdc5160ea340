package command

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
)

// The methods in this file record what happened in the repository, rather than a person's command.

// Nudge records a trigger on a live run without queueing it. head is the tip of the run's branch.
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

// Postpone queues a trigger, unless the loop has had it before.
func (svc Service) Postpone(ctx context.Context, id string, q ledger.QueuedRun) error {
	return svc.Store.Amend(ctx, func(l *ledger.Ledger) {
		if l.Take(id, q.Origin) {
			l.Enqueue(id, q)
		}
	})
}

// Discard drops a queued trigger whose run cannot start.
func (svc Service) Discard(ctx context.Context, id string, queued loop.Origin) error {
	return svc.Store.Amend(ctx, func(l *ledger.Ledger) { l.Take(id, queued) })
}

// Advance moves the comment cursor. The caller must have handled every earlier comment.
func (svc Service) Advance(ctx context.Context, comment int64, written time.Time) error {
	return svc.Store.Amend(ctx, func(l *ledger.Ledger) { l.Inbox.Advance(comment, written) })
}

// Dismiss cancels a run because a person closed its escalation issue. s is the run as it was when the
// issue was read.
func (svc Service) Dismiss(ctx context.Context, s loop.State, by string) (loop.State, error) {
	return svc.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		// If the log has grown since, looptick itself may have closed the issue.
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

// EndPull records that a pull request with a run's work was merged or closed, with head as its last commit.
func (svc Service) EndPull(ctx context.Context, at loop.Address, number int, head string, merged bool) error {
	_, err := svc.Store.Update(ctx, at, func(c *store.Change) error {
		if p, has := c.PullNumbered(number); has && p.Fate != p.FateAt(head, merged) {
			c.Add(loop.PullEnded{Number: number, Fate: p.FateAt(head, merged)})
		}
		c.Ledger.History.Forget(number) // The run's folder may have been removed.
		return nil
	})
	return err
}

// Halt stops a run that cannot continue until a person fixes the workflow or its permissions.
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
