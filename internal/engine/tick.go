package engine

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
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

// Verify is Tick without an attempt: it does what is left to do for the work that
// exists, as after a person's approval.
func (e *Engine) Verify(ctx context.Context, at loop.Address) (loop.State, error) {
	return e.tick(ctx, at, false)
}

func (e *Engine) tick(ctx context.Context, at loop.Address, mayAttempt bool) (loop.State, error) {
	defer e.Workspace.ForgetSetup()
	// A write, once begun, is finished.
	steady := context.WithoutCancel(ctx)
	s, lease, err := e.claim(steady, at, onward{verify: true, attempt: mayAttempt})
	for lease != "" && err == nil {
		mayAttempt = mayAttempt && s.Lease.Work != loop.Attempt
		began := time.Now()
		done := e.work(ctx, s)
		done.worked = time.Since(began)
		next := onward{verify: ctx.Err() == nil && done.err == nil}
		next.attempt = next.verify && mayAttempt
		s, lease, err = e.settle(steady, s, done, next)
		err = errors.Join(done.err, err)
	}
	return s, err
}

// An outcome is what came of the work under one lease.
type outcome struct {
	// attempt comes before the events, unless it has been stored already.
	attempt *loop.Executed
	events  []loop.Payload
	spend   verdict.Spend // in those events
	worked  time.Duration
	err     error // a failure of our own, which the events record as a fault
}

// work does what the lease is for.
func (e *Engine) work(ctx context.Context, s loop.State) outcome {
	if e.Claimed != nil {
		e.Claimed(ctx, s)
	}
	ctx, stop := e.watch(ctx, s)
	defer stop()

	var done outcome
	draft := loop.NewDraft(s, time.Now(), "")
	record := func(p loop.Payload) {
		draft.Add(p)
		done.events = append(done.events, p)
		e.Observer.Event(draft.State, p)
	}
	var unfinished verdict.Commit
	// unrecorded is money that is spent, but is in no event yet.
	fail := func(err error, unrecorded verdict.Spend) outcome {
		fault, isFault := errors.AsType[verdict.Fault](err)
		switch {
		case ctx.Err() != nil && (e.Holder.WorkflowRun == 0 || errors.Is(context.Cause(ctx), errRevoked)):
			record(loop.Interrupted{Spend: unrecorded, Unfinished: unfinished})
			return done
		case ctx.Err() != nil:
			// Nobody is watching, and a job that always times out must not go on for ever.
			fault.Message = "The workflow run was cancelled, or reached its timeout-minutes. The edits of an agent that had not finished are lost. Re-run the job to carry on now; otherwise the next scheduled run will."
		case !isFault:
			done.err, fault.Message = err, e.Workspace.Clean(err.Error())
		}
		record(draft.FaultEvent(fault, unrecorded, time.Now()))
		return done
	}

	if err := e.Store.Restore(ctx, s); err != nil {
		return fail(err, verdict.Spend{})
	}
	if s.Lease.Work.Consults() {
		answer, err := e.consult(ctx, s)
		if done.spend = answer.Spend; err != nil {
			return fail(err, answer.Spend)
		}
		record(e.noted(s, answer))
		return done
	}
	if s.Lease.Work == loop.Attempt {
		executed, err := e.Worker.Execute(ctx, s)
		if breaches, refused := errors.AsType[refusedError](err); refused {
			done.spend = executed.Spend
			record(executed)
			record(draft.Assess(verdict.Verdict{Breaches: breaches}, time.Now()))
			return done
		} else if err != nil {
			if done.spend = executed.Spend; executed.Commit != s.Head() {
				unfinished = executed.Commit
			}
			return fail(err, executed.Spend)
		}
		draft.Add(executed)
		e.Observer.Event(draft.State, executed)
		done.attempt = &executed
		e.storeAttempt(context.WithoutCancel(ctx), s, executed)
	}
	verdict, err := e.Worker.Verify(ctx, draft.State)
	if done.spend = verdict.Spend; err != nil {
		return fail(err, verdict.Spend)
	}
	record(draft.Assess(verdict, time.Now()))
	return done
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
