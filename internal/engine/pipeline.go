package engine

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/verify"
)

// An outcome is what came of the work under one lease.
type outcome struct {
	// attempt comes before the events, unless it has been stored already.
	attempt *loop.Executed
	events  []loop.Payload
	spend   verdict.Spend // the spend that those events record
	worked  time.Duration
	err     error // a failure of our own, which the events record as a fault
}

// A pipeline turns a worker's results into events. The worker runs the agent and the
// checks in a plain tick, and reads the other jobs' artifacts in a split one.
type pipeline struct {
	*Engine
	worker Worker
	draft  *loop.Draft
	done   outcome
	// attempted, if set, is called between an attempt and its checks.
	attempted func(loop.Executed)
	// alreadySpent is charged if the pipeline fails before it has asked the worker.
	alreadySpent verdict.Spend
	// unfinished holds the edits of an agent that was interrupted.
	unfinished verdict.Commit
}

func (e *Engine) newPipeline(s loop.State, w Worker) *pipeline {
	return &pipeline{Engine: e, worker: w, draft: loop.NewPreview(s, time.Now())}
}

func (p *pipeline) run(ctx context.Context) outcome {
	if unrecorded, err := p.steps(ctx); err != nil {
		p.fail(ctx, err, unrecorded)
	}
	return p.done
}

// steps records each result. With an error, it returns the money that is spent but is in no event yet.
func (p *pipeline) steps(ctx context.Context) (unrecorded verdict.Spend, err error) {
	s := p.draft.State
	if err := p.Store.Restore(ctx, s); err != nil {
		return p.alreadySpent, err
	}
	if s.Lease.Work.Consults() {
		answer, err := p.worker.Consult(ctx, s)
		if err == nil {
			p.record(p.noted(s, answer), answer.Spend)
		}
		return answer.Spend, err
	}
	if s.Lease.Work == loop.Attempt {
		if refused, unrecorded, err := p.attempt(ctx, s); refused || err != nil {
			return unrecorded, err
		}
	}
	judged, err := p.worker.Verify(ctx, p.draft.State)
	if errors.Is(err, verify.ErrNoJudge) {
		// The next verify job has the model key, and carries on from here.
		p.record(loop.Suspended{Commit: p.draft.Subject(), Verdict: judged}, judged.Spend)
		return verdict.Spend{}, nil
	} else if asking, blocked := p.draft.AskAboutHosts(judged); blocked && err == nil {
		p.record(asking, judged.Spend)
	} else if err == nil {
		p.record(p.draft.Assess(judged, time.Now()), judged.Spend)
	}
	return judged.Spend, err
}

// attempt records the next attempt and, if that broke a rule, its verdict too.
func (p *pipeline) attempt(ctx context.Context, s loop.State) (refused bool, unrecorded verdict.Spend, err error) {
	executed, err := p.worker.Execute(ctx, s)
	if breaches, refused := errors.AsType[refusedError](err); refused {
		p.record(executed, executed.Spend)
		p.record(p.draft.Assess(verdict.Verdict{Breaches: breaches}, time.Now()), verdict.Spend{})
		return true, verdict.Spend{}, nil
	} else if err != nil {
		if executed.Commit != s.Head() {
			p.unfinished = executed.Commit
		}
		return false, executed.Spend, err
	}
	p.draft.Add(executed)
	p.Observer.Event(p.draft.State, executed)
	if p.done.attempt = &executed; p.attempted != nil {
		p.attempted(executed)
	}
	return false, verdict.Spend{}, nil
}

func (p *pipeline) record(event loop.Payload, spend verdict.Spend) {
	p.draft.Add(event)
	p.done.events, p.done.spend = append(p.done.events, event), p.done.spend.Plus(spend)
	p.Observer.Event(p.draft.State, event)
}

// fail records an error as an interruption or a fault.
func (p *pipeline) fail(ctx context.Context, err error, unrecorded verdict.Spend) {
	fault, isFault := errors.AsType[verdict.Fault](err)
	lost := errors.Is(err, errLost)
	switch {
	case ctx.Err() != nil && (p.Holder.WorkflowRun == 0 || errors.Is(context.Cause(ctx), errRevoked)):
		p.record(loop.Interrupted{Spend: unrecorded, Unfinished: p.unfinished}, unrecorded)
		return
	case ctx.Err() != nil:
		// Nobody is watching, and a job that always times out must not go on for ever.
		fault.Message = "The workflow run was cancelled, or reached its timeout-minutes. The edits of an agent that had not finished are lost. " +
			"Re-run the job to carry on now; otherwise the next scheduled run will."
	case lost:
		unrecorded = p.draft.Lose(time.Now()).Spend
	case !isFault:
		p.done.err, fault.Message = err, p.Workspace.Clean(err.Error())
		_, fault.Permanent = errors.AsType[sandbox.UnfencedError](err)
	}
	faulted := p.draft.FaultEvent(fault, unrecorded, time.Now())
	if lost {
		faulted.RetryAt = time.Time{} // A lost job is retried at once, like a lost tick.
	}
	p.record(faulted, unrecorded)
}
