// Package engine advances a run by at most one attempt, in four stages: claim,
// execute, verify and settle. Claim and settle write the log. Execute and verify
// take the run's state and return events, and touch neither the log nor a token.
package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
)

// An Observer is told what a tick is doing.
type Observer interface {
	Stage(s loop.State, stage string)
	Event(s loop.State, p loop.Payload)
	Note(text string)
}

// A Worker makes a run's attempts and verdicts.
type Worker interface {
	Execute(context.Context, loop.State) (loop.Executed, error)
	Verify(context.Context, loop.State) (verdict.Verdict, error)
}

func (e *Engine) worker() Worker { return cmp.Or(e.Worker, Worker(e.Bench)) }

// An Engine ticks the runs of one repository.
type Engine struct {
	Store *store.Store
	Bench *Bench
	// Worker, if set, makes attempts and verdicts in place of the bench.
	Worker Worker
	Holder loop.Holder
	// Alive reports whether another holder may still be at work.
	Alive func(context.Context, loop.Holder) bool
	// CheckedOut, if set, reports whether a person is working on a branch.
	CheckedOut func(ctx context.Context, branch string) (bool, error)
	// Default, if set, returns the default branch and its tip, on which lessons are proposed.
	Default func(context.Context) (branch, tip string, err error)
	// Closed, if set, reports whether a run's pull request or issue has been closed.
	Closed func(context.Context, loop.State) bool
	// Claimed, if set, is called each time that work is about to begin.
	Claimed func(context.Context, loop.State)
	// Cap is the step's daily-cost. Outside a workflow it is zero, and the
	// repository's last one binds.
	Cap loop.Cap
	// NoWorkflows says that the token seems unable to push a change to a workflow. An
	// App's token, which may be able to, looks just like a workflow's own.
	NoWorkflows bool
	// Poll is how often a tick looks whether its run was cancelled.
	Poll time.Duration
}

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
	defer e.Bench.forgetSetup()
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
		e.Bench.Observer.Event(draft.State, p)
	}
	var unfinished verdict.Commit
	// unrecorded is money that is spent, but is in no event yet.
	fail := func(err error, unrecorded verdict.Spend) outcome {
		fault, isFault := errors.AsType[faultError](err)
		switch {
		case ctx.Err() != nil && (e.Holder.WorkflowRun == 0 || errors.Is(context.Cause(ctx), errRevoked)):
			record(loop.Interrupted{Spend: unrecorded, Unfinished: unfinished})
			return done
		case ctx.Err() != nil:
			// Nobody is watching, and a job that always times out must not go on for ever.
			fault.Message = "The workflow run was cancelled, or reached its timeout-minutes. The edits of an agent that had not finished are lost. Re-run the job to carry on now; otherwise the next scheduled run will."
		case !isFault:
			done.err, fault.Message = err, e.Bench.clean(err.Error())
		}
		record(draft.FaultEvent(fault.Fault, unrecorded, time.Now()))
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
		record(e.Bench.noted(s, answer))
		return done
	}
	if s.Lease.Work == loop.Attempt {
		executed, err := e.worker().Execute(ctx, s)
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
		e.Bench.Observer.Event(draft.State, executed)
		done.attempt = &executed
		e.storeAttempt(context.WithoutCancel(ctx), s, executed)
	}
	verdict, err := e.worker().Verify(ctx, draft.State)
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

// A faultError is a fault that a stage has recognised.
type faultError struct{ verdict.Fault }

func (f faultError) Error() string { return f.Message }
