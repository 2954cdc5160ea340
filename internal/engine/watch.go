package engine

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

var errRevoked = errors.New("the run was cancelled or taken over")

// watch returns a context that ends when the run no longer wants this work.
func (e *Engine) watch(ctx context.Context, s loop.State) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for sleep(ctx, e.Poll) {
			// A failed read of the log is no reason to throw paid work away.
			now, err := e.Store.Load(ctx, s.Address())
			if store.LostWrites(err) || err == nil && (now.LeaseObsolete() || !now.Holds(s.Lease.ID)) {
				cancel(errRevoked)
			}
		}
	}()
	return ctx, func() {
		cancel(nil)
		<-stopped
	}
}

// Await returns when a wait that ends at until is over, when the run has moved
// on, or when ctx ends.
func (e *Engine) Await(ctx context.Context, s loop.State, until time.Time) {
	for time.Now().Before(until) && sleep(ctx, min(e.Poll, time.Until(until))) {
		if now, err := e.Store.Load(ctx, s.Address()); store.LostWrites(err) || err == nil && now.Position != s.Position {
			return
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
