package intake

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/view"
)

// sweep recovers from lost events. It runs missed commands, dispatches runs whose runner or dispatch
// was lost, ends expired waits, and finishes showing runs that are at rest.
func (h *Handler) sweep(ctx context.Context) error {
	h.Mirror.Fallback = true
	err := h.RunMissedCommands(ctx)
	err = errors.Join(err, h.ReconcileAll(ctx), h.FireAllQueued(ctx), h.KeepOpenPulls(ctx))
	h.RecordFates(ctx)
	return err
}

// ReconcileAll reconciles every live run, and logs how many there were.
func (h *Handler) ReconcileAll(ctx context.Context) error {
	count := 0
	err := h.ReconcileIf(ctx, func(loop.State) bool {
		count++
		return true
	})
	h.Log.Note("Checked on " + view.Count(count, "live loop") + ".")
	return err
}

// reconcileFollowers reconciles the escalated runs on a branch, because a push may have made their
// checks pass.
func (h *Handler) reconcileFollowers(ctx context.Context, branch string) error {
	return h.ReconcileIf(ctx, func(s loop.State) bool { return s.EndsOnGreen() && s.Origin.Follows() == branch })
}

// ReconcileDeferred reconciles the runs that wait for the daily budget, because a tick that just ended
// may have left some of it unspent.
func (h *Handler) ReconcileDeferred(ctx context.Context) error {
	return h.ReconcileIf(ctx, func(s loop.State) bool { return s.Waiting(time.Now()).For == loop.ForMoney })
}

// ReconcileIf reconciles the live runs that match, except the one that the current event has handled.
func (h *Handler) ReconcileIf(ctx context.Context, match func(loop.State) bool) error {
	return h.EachLive(ctx, func(s loop.State) error {
		if !match(s) || s.Address() == h.result.Run {
			return nil
		}
		return h.reconcile(ctx, s)
	})
}

// EachLive calls visit for each live run that a workflow ticks. An error for one run does not stop the
// others.
func (h *Handler) EachLive(ctx context.Context, visit func(loop.State) error) error {
	snap, err := h.Store.Read(ctx)
	if err != nil {
		return err
	}
	ids, err := snap.Live()
	for _, id := range ids {
		run, runErr := snap.Run(loop.Address{ID: id})
		if runErr == nil && run.Origin.Workflow != "" {
			runErr = visit(run.State)
		}
		err = errors.Join(err, runErr)
	}
	return err
}

// reconcile brings a run's log up to date with GitHub, then shows the run and dispatches its next
// tick.
func (h *Handler) reconcile(ctx context.Context, s loop.State) error {
	s, err := h.refresh(ctx, s)
	if (s.Shown() || h.App != nil && h.App.Showed(s)) && !s.Due(time.Now()) {
		return err
	}
	run, finishErr := h.Finish(ctx, s.Address())
	if finishErr == nil && h.App != nil {
		h.App.MarkShown(run.State)
	}
	return errors.Join(err, finishErr)
}

// refresh records what happened outside a run: an approval, a closed pull request, an expired wait or a new head.
// On an error it returns the run unchanged.
func (h *Handler) refresh(ctx context.Context, s loop.State) (loop.State, error) {
	after, err := h.Notice(ctx, s)
	switch {
	case err != nil:
	case after.MayConclude(time.Now()):
		after, err = h.Conclude(ctx, s.Address())
	case after.EndsOnGreen():
		var head verdict.Commit
		if head, err = h.head(ctx, after); err == nil && !after.Seen(head.SHA) {
			after, err = h.Commands.Nudge(ctx, s.Address(), loop.Trigger{}, head)
		}
	}
	if err != nil {
		return s, err
	}
	return after, nil
}
