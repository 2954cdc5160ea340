package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/verify"
)

// This file has the four stages for when each is a job of its own. They share one lease, which they name by a ticket:
// the run's address just after the claim.

// Claim is Tick's first stage alone. If it takes the lease, the state's Here is the ticket.
func (e *Engine) Claim(ctx context.Context, at loop.Address) (s loop.State, claimed bool, err error) {
	s, lease, err := e.claim(context.WithoutCancel(ctx), at, claimable{verify: true, attempt: true})
	return s, lease != "", err
}

// ErrLeaseGone is the error of a ticket whose lease is gone.
var ErrLeaseGone = errors.New("this workflow run no longer holds the lease")

// loadTicket returns the run as a ticket's claim left it, so that all jobs work from
// the same state, and whether the run still wants that work.
func (e *Engine) loadTicket(ctx context.Context, ticket loop.Address) (s loop.State, wanted bool, err error) {
	s, run, err := e.atTicket(ctx, ticket)
	if err != nil {
		return s, false, err
	}
	if s.Lease == nil || s.Lease.Holder.WorkflowRun != e.Holder.WorkflowRun || !run.Holds(s.Lease.ID) {
		return s, false, ErrLeaseGone
	}
	return s, !run.LeaseObsolete(), nil
}

func (e *Engine) atTicket(ctx context.Context, ticket loop.Address) (then loop.State, now store.Run, err error) {
	if now, err = e.Store.Load(ctx, ticket); err == nil {
		then, err = loop.Fold(now.Events[:min(ticket.Position, len(now.Events))])
	}
	return then, now, err
}

// runJob does a stage that cannot write the log, and returns its fault, if any.
// The error is a failure of looptick itself, and the fault then has its text too.
func (e *Engine) runJob(ctx context.Context, ticket loop.Address, do func(context.Context, loop.State) error) (*verdict.Fault, error) {
	s, wanted, err := e.loadTicket(ctx, ticket)
	if err == nil && !wanted {
		return e.faultOf(verdict.Fault{Message: errRevoked.Error()})
	}
	if err != nil {
		return e.faultOf(err)
	}
	ctx, stop := e.watch(ctx, s)
	defer stop()
	if err = e.Store.Restore(ctx, s); err == nil {
		err = do(ctx, s)
	}
	if err != nil && ctx.Err() != nil {
		err = verdict.Fault{Message: "The job was stopped: " + context.Cause(ctx).Error() + "."}
	}
	return e.faultOf(err)
}

func (e *Engine) faultOf(err error) (*verdict.Fault, error) {
	if fault, ok := errors.AsType[verdict.Fault](err); ok {
		return &fault, nil
	} else if err != nil {
		return &verdict.Fault{Message: e.Workspace.Clean(err.Error())}, err
	}
	return nil, nil
}

// ExecuteJob makes the attempt that a ticket is for. The result is valid with an error too.
func (e *Engine) ExecuteJob(ctx context.Context, ticket loop.Address) (work ExecuteArtifact, err error) {
	work.Ticket = ticket.String()
	work.Fault, err = e.runJob(ctx, ticket, func(ctx context.Context, s loop.State) (err error) {
		if s.Lease.Work.Consults() {
			work.Answer, err = e.consult(ctx, s)
			return err
		}
		if s.Lease.Work != loop.Attempt {
			return errors.New("no attempt is due, so the execute job should have been skipped")
		}
		work.Report, err = e.Worker.Execute(ctx, s)
		if work.Refused, _ = errors.AsType[refusedError](err); err != nil && work.Refused == nil {
			return err
		}
		e.Observer.Event(withAttempt(s, work.Report), work.Report)
		return e.pack(context.WithoutCancel(ctx), s, &work)
	})
	return work, err
}

// VerifyJob makes the checks that need no token: on the attempt that work
// returns, if the ticket is for one. The result is valid with an error too.
func (e *Engine) VerifyJob(ctx context.Context, ticket loop.Address, work func() (ExecuteArtifact, error)) (found VerifyArtifact, err error) {
	found.Ticket = ticket.String()
	e.Verifier.Forge, e.Verifier.Remote = nil, nil
	if fresh, ok := e.newBaseOf(ctx, ticket); ok {
		found.Fault, err = e.faultOf(e.checkNewBaseInJob(ctx, fresh, &found))
		return found, err
	}
	found.Fault, err = e.runJob(ctx, ticket, func(ctx context.Context, s loop.State) (err error) {
		if s.Lease.Work == loop.Attempt {
			executed, refused, err := e.unpack(ctx, s, work)
			if err != nil {
				return err
			}
			if s = withAttempt(s, executed); len(refused) > 0 {
				found.Tree, found.Verdict = executed.Commit.Tree, verdict.Verdict{Breaches: refused}
				return nil
			}
		}
		found.Tree = treeOf(s)
		// The settle job continues from the first check that has to ask GitHub.
		if found.Verdict, err = e.Worker.Verify(ctx, s); err != nil && !errors.Is(err, verify.ErrNoForge) {
			return err
		}
		found.Blobs, err = e.readBlobs(loop.Verified{Verdict: found.Verdict})
		return err
	})
	return found, err
}

// errLost marks the fault of a job that failed, or handed over what cannot be used.
var errLost = errors.New("a job was lost")

func (e *Engine) lost(job string, cause error) error {
	return errors.Join(errLost, verdict.Fault{Message: e.Workspace.Clean(fmt.Sprintf("The %s job gave no usable result: %v.", job, cause))})
}

func withAttempt(s loop.State, executed loop.Executed) loop.State {
	draft := loop.NewPreview(s, time.Now())
	draft.Add(executed)
	return draft.State
}

func treeOf(s loop.State) string {
	if b := s.Campaign.Batch; b != nil {
		return b.Head().Tree
	}
	if s.Baseline == nil {
		return s.Base.Tree
	}
	return s.Open().Commit.Tree
}
