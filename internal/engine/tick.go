package engine

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// ErrTakenOver is the error of a tick that came back to find its lease gone.
var ErrTakenOver = errors.New("another tick took this run over, so this tick's work is dropped")

// Tick advances the run at an address, and returns its state. It does nothing
// if the address is stale, or the run is held, waiting or at rest. When ctx is
// cancelled it records what was spent and leaves a run that resumes.
func (e *Engine) Tick(ctx context.Context, at loop.Address) (loop.State, error) {
	return e.tick(ctx, at, true)
}

// Verify is Tick without an attempt. It finishes what the existing work needs, for example after a person's approval.
func (e *Engine) Verify(ctx context.Context, at loop.Address) (loop.State, error) {
	return e.tick(ctx, at, false)
}

func (e *Engine) tick(ctx context.Context, at loop.Address, mayAttempt bool) (loop.State, error) {
	defer e.Workspace.Forget()
	// A write to the log is not cancelled halfway.
	uncancelled := context.WithoutCancel(ctx)
	more := func() bool { return e.TakesMore != nil && e.TakesMore() }
	s, lease, err := e.claim(uncancelled, at, claimable{verify: true, attempt: mayAttempt, item: more()})
	for lease != "" && err == nil {
		mayAttempt = mayAttempt && s.Lease.Work != loop.Attempt
		began := time.Now()
		done := e.workHere(ctx, s)
		done.worked = time.Since(began)
		next := claimable{verify: ctx.Err() == nil && done.err == nil}
		next.item = next.verify && (s.IsItem() || s.IsCampaign()) && more()
		next.attempt = next.verify && mayAttempt || next.item
		s, lease, err = e.settle(uncancelled, s, done, next)
		err = errors.Join(done.err, err)
	}
	return s, err
}

// workHere does what the lease is for on this machine, and stops if the run no longer wants it.
func (e *Engine) workHere(ctx context.Context, s loop.State) outcome {
	if e.Claimed != nil {
		e.Claimed(ctx, s)
	}
	ctx, stop := e.watch(ctx, s)
	defer stop()
	p := e.newPipeline(s, e.Worker)
	p.attempted = func(attempt loop.Executed) { e.storeAttempt(context.WithoutCancel(ctx), s, attempt) }
	return p.run(ctx)
}

// storeAttempt records a finished attempt before its checks start, so that a tick that
// is lost during them does not have it paid for again. If this fails, settle records it.
func (e *Engine) storeAttempt(ctx context.Context, s loop.State, attempt loop.Executed) {
	_, _ = e.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		if c.Holds(s.Lease.ID) && !c.LeaseObsolete() && c.Attempts < attempt.Attempt {
			c.Add(attempt)
		}
		return nil
	})
}
