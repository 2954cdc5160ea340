package action

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/github/intake"
)

// A stage is the part of a tick that one job of split.yml does. A step with no
// stage does them all.
type stage string

const (
	claim   stage = "claim"
	execute stage = "execute"
	verify  stage = "verify"
	settle  stage = "settle"
)

// consult is the work of an execute job that no verify job follows.
const consult loop.Work = "consult"

// A handover is what a stage tells the jobs after it, as outputs. Unlike an
// artifact, a job's output cannot be written by another job.
type handover struct {
	ticket string
	work   loop.Work
	digest string // of the stage's artifact
}

// perform does the step's stage.
func (st *step) perform(ctx context.Context) error {
	switch st.stage {
	case "", claim:
		return st.handle(ctx)
	case execute, verify, settle:
	default:
		return fmt.Errorf("the input stage is %q; it takes claim, execute, verify or settle, and is for split.yml to set", st.stage)
	}
	if req := intake.ParseCheck(os.Getenv("LOOPTICK_TICKET")); req != nil {
		return st.check(ctx, *req)
	}
	ticket, err := loop.ParseAddress(os.Getenv("LOOPTICK_TICKET"))
	if err != nil || ticket.Position == 0 {
		return fmt.Errorf("the %s stage needs the claim stage's `ticket` output in LOOPTICK_TICKET; call split.yml, which passes it on", st.stage)
	}
	if st.stage == settle {
		return st.settle(ctx, ticket)
	}
	if st.stage == execute {
		work, err := st.engine.ExecuteJob(ctx, ticket)
		return handOn(st, work, work.Fault, err)
	}
	found, err := st.engine.VerifyJob(ctx, ticket, artifactOf[engine.ExecuteArtifact](execute))
	return handOn(st, found, found.Fault, err)
}

// handOn writes a stage's result for the later jobs, even if the stage failed.
func handOn[P stageArtifact](st *step, made P, fault *verdict.Fault, err error) error {
	if errors.Is(err, engine.ErrLeaseGone) {
		st.log.Note("Nothing to do: " + err.Error() + ".")
		return nil
	}
	if fault != nil && err == nil {
		st.log.Note(fault.Message)
	}
	st.log.Note("The settle job records the result.")
	var sendErr error
	st.handed.digest, sendErr = send(st.stage, made)
	return errors.Join(err, sendErr)
}

// advance does as much of a tick as the step's stage covers.
func (st *step) advance(ctx context.Context, at loop.Address) (loop.State, error) {
	switch {
	case st.stage == "":
		return st.tickOn(ctx, at)
	case st.handed.ticket != "":
		// The later jobs are working for another run, so this run waits for its own dispatch.
		return st.engine.Conclude(ctx, at)
	}
	s, claimed, err := st.engine.Claim(ctx, at)
	if claimed {
		st.handed.ticket, st.handed.work = s.Here().String(), s.Lease.Work
		if s.Lease.Work.Consults() {
			st.handed.work = consult
		}
	}
	return s, err
}

func (st *step) settle(ctx context.Context, ticket loop.Address) error {
	if err := st.handler.FindDefault(ctx); err != nil {
		return err
	}
	after, err := st.engine.SettleJob(ctx, ticket, artifactOf[engine.ExecuteArtifact](execute), artifactOf[engine.VerifyArtifact](verify))
	if errors.Is(err, engine.ErrLeaseGone) {
		st.log.Note("Nothing to record: " + err.Error() + ".")
		err = nil
	} else if err != nil && after.Position <= ticket.Position {
		return fmt.Errorf("%w\nRe-run this job; otherwise the next scheduled run takes the tick for lost", err)
	}
	st.ticked, st.child = true, ticket.Child() != 0
	return errors.Join(err, st.finish(ctx, loop.Address{ID: ticket.ID, Run: ticket.Run}))
}
