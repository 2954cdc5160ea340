package intake

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/view"
)

// sweep makes up for every event that was lost. It applies commands that were
// missed, revives runs whose runner or dispatch was lost, ends waits that are
// over, and finishes showing runs that have come to rest.
func (h *Handler) sweep(ctx context.Context) error {
	h.Mirror.Fallback = true
	err := h.RunMissedCommands(ctx)
	return errors.Join(err, h.ReconcileAll(ctx), h.FireAllQueued(ctx))
}

func (h *Handler) ReconcileAll(ctx context.Context) error {
	count := 0
	err := h.ReconcileIf(ctx, func(loop.State) bool {
		count++
		return true
	})
	h.Log.Note("Checked on " + view.Count(count, "live loop") + ".")
	return err
}

// reconcileFollowers looks after the escalated runs that a push may have made needless.
func (h *Handler) reconcileFollowers(ctx context.Context, branch string) error {
	return h.ReconcileIf(ctx, func(s loop.State) bool { return s.EndsOnGreen() && s.Origin.Follows() == branch })
}

// ReconcileDeferred looks after the runs that wait for money, which a tick that has
// just ended may have left over.
func (h *Handler) ReconcileDeferred(ctx context.Context) error {
	return h.ReconcileIf(ctx, func(s loop.State) bool { return s.Waiting(time.Now()).For == loop.ForMoney })
}

// ReconcileIf looks after the live runs that match, and that this event has not armed already.
func (h *Handler) ReconcileIf(ctx context.Context, match func(loop.State) bool) error {
	return h.EachLive(ctx, func(s loop.State) error {
		if !match(s) || s.Address() == h.result.Run {
			return nil
		}
		return h.reconcile(ctx, s)
	})
}

// EachLive visits those of the live runs that are GitHub's. One run's trouble holds up no other.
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

// reconcile finds out what has happened to a run that its log does not say yet, and
// then shows it and arms it.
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

// refresh logs what has happened outside a run: a closing, the end of a wait, a new
// head. On an error it returns the run as it was.
func (h *Handler) refresh(ctx context.Context, s loop.State) (loop.State, error) {
	after, err := h.CancelIfClosed(ctx, s)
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
