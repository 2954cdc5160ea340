package engine

import (
	"context"
	"errors"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/verify"
)

// CheckNewBase runs an escalated run's checks on the new head of its branch, if that
// is still unchecked, and cancels the run if they pass.
func (e *Engine) CheckNewBase(ctx context.Context, s loop.State) (loop.State, error) {
	fresh, moved := onNewBase(s)
	if !moved {
		return s, nil
	}
	defer e.Workspace.Forget()
	verdict, err := e.verifyBase(ctx, fresh)
	if ctx.Err() != nil {
		return s, err
	}
	return e.recordNewBase(ctx, fresh, verdict, err)
}

// onNewBase returns the state that s would have if it had just started on the unchecked head of its branch.
func onNewBase(s loop.State) (loop.State, bool) {
	head, moved := s.NewBase()
	return loop.State{Header: loop.Header{ID: s.ID, Run: s.Run, Seq: 1, Def: s.Def, Origin: s.Origin, Began: s.Began}, Progress: loop.Progress{Base: head}}, moved
}

func (e *Engine) verifyBase(ctx context.Context, fresh loop.State) (verdict.Verdict, error) {
	if err := e.Store.Restore(ctx, fresh); err != nil {
		return verdict.Verdict{}, err
	}
	return e.Worker.Verify(ctx, fresh)
}

func (e *Engine) recordNewBase(ctx context.Context, fresh loop.State, judged verdict.Verdict, fault error) (loop.State, error) {
	if fault != nil {
		// The run is escalated already, so a fault only means that the new head is not known to pass.
		e.Observer.Note(e.Workspace.Clean(fault.Error()))
		judged = verdict.AllSkipped(fresh.Def)
	}
	return e.Store.Update(ctx, fresh.Address(), func(c *store.Change) error {
		if still, _ := c.NewBase(); still == fresh.Base {
			c.Add(c.Looked(fresh.Base, judged))
		}
		return nil
	})
}

// newBaseOf is onNewBase for a ticket that asks for a new head to be checked, and so has no lease.
func (e *Engine) newBaseOf(ctx context.Context, ticket loop.Address) (loop.State, bool) {
	// A run that cannot be read fails later, in loadTicket.
	s, _, _ := e.atTicket(ctx, ticket)
	return onNewBase(s)
}

// checkNewBaseInJob checks the new head in the verify job.
func (e *Engine) checkNewBaseInJob(ctx context.Context, fresh loop.State, found *VerifyArtifact) (err error) {
	found.Tree = fresh.Base.Tree
	if found.Verdict, err = e.verifyBase(ctx, fresh); err != nil && !errors.Is(err, verify.ErrNoForge) {
		return err
	}
	found.Blobs, err = e.readBlobs(loop.Verified{Verdict: found.Verdict})
	return err
}

// settleNewBase adds the checks that ask GitHub to the verify job's verdict on the new head, and records it.
func (e *Engine) settleNewBase(ctx context.Context, ticket loop.Address, fresh loop.State, found func() (VerifyArtifact, error)) (loop.State, error) {
	verdict, err := e.readVerdict(ctx, ticket, fresh, found)
	if err == nil && verdict.GuardAndSetupOK() {
		fresh.Partial = &loop.Suspended{Verdict: verdict}
		verdict, err = e.verifyBase(ctx, fresh)
	}
	return e.recordNewBase(ctx, fresh, verdict, err)
}
