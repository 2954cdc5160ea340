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
func (r *Handler) sweep(ctx context.Context) error {
	r.Mirror.Fallback = true
	err := r.catchUpAll(ctx)
	return errors.Join(err, r.tendAll(ctx), r.fireAllQueued(ctx))
}

func (r *Handler) tendAll(ctx context.Context) error {
	count := 0
	err := r.tendIf(ctx, func(loop.State) bool {
		count++
		return true
	})
	r.Log.Note("Checked on " + view.Count(count, "live loop") + ".")
	return err
}

// tendFollowers looks after the escalated runs that a push may have made needless.
func (r *Handler) tendFollowers(ctx context.Context, branch string) error {
	return r.tendIf(ctx, func(s loop.State) bool { return s.EndsOnGreen() && s.Origin.Follows() == branch })
}

// TendDeferred looks after the runs that wait for money, which a tick that has
// just ended may have left over.
func (r *Handler) TendDeferred(ctx context.Context) error {
	return r.tendIf(ctx, func(s loop.State) bool { return s.Waiting(time.Now()).For == loop.ForMoney })
}

// tendIf looks after the live runs that match, and that this event has not armed already.
func (r *Handler) tendIf(ctx context.Context, match func(loop.State) bool) error {
	return r.eachLive(ctx, func(s loop.State) error {
		if !match(s) || s.Address() == r.result.Run {
			return nil
		}
		return r.reconcile(ctx, s)
	})
}

// eachLive visits those of the live runs that are GitHub's. One run's trouble holds up no other.
func (r *Handler) eachLive(ctx context.Context, visit func(loop.State) error) error {
	snap, err := r.Store.Read(ctx)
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
func (r *Handler) reconcile(ctx context.Context, s loop.State) error {
	s, err := r.catchUpWith(ctx, s)
	if (s.Shown() || r.App.showed(s)) && !s.Due(time.Now()) {
		return err
	}
	run, finishErr := r.Finish(ctx, s.Address())
	if finishErr == nil {
		r.App.remember(run.State)
	}
	return errors.Join(err, finishErr)
}

// catchUpWith logs what has happened outside a run: a closing, the end of a wait, a new
// head. On an error it returns the run as it was.
func (r *Handler) catchUpWith(ctx context.Context, s loop.State) (loop.State, error) {
	after, err := r.CancelIfClosed(ctx, s)
	switch {
	case err != nil:
	case after.MayConclude(time.Now()):
		after, err = r.Conclude(ctx, s.Address())
	case after.EndsOnGreen():
		var head verdict.Commit
		if head, err = r.head(ctx, after); err == nil && !after.Seen(head.SHA) {
			after, err = r.Commands.Nudge(ctx, s.Address(), loop.Trigger{}, head)
		}
	}
	if err != nil {
		return s, err
	}
	return after, nil
}
