package action

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/view"
)

// handle does what the event asks for, and then ticks the run that it was about.
func (st *step) handle(ctx context.Context) error {
	data, err := os.ReadFile(st.context.EventPath)
	if err != nil {
		return fmt.Errorf("reading the event in GITHUB_EVENT_PATH: %w", err)
	}
	if st.context.EventName == "schedule" {
		_ = st.api.KeepEnabled(ctx, st.running) // A run that needs the permission reports its lack.
	}
	result, err := st.route(ctx, data)
	if result.Check != nil {
		return errors.Join(err, st.check(ctx, *result.Check))
	}
	if result.Run.ID == "" {
		return err
	}
	var runErr error
	if st.run, runErr = st.store.Load(ctx, result.Run); runErr == nil && result.Tick {
		runErr = st.tick(ctx)
	}
	return errors.Join(err, runErr)
}

func (st *step) route(ctx context.Context, payload []byte) (intake.Result, error) {
	if st.checkOnly {
		return st.handler.HandleCheck(ctx, st.context.EventName, payload)
	}
	event, err := intake.Read(st.context.EventName, payload)
	if err != nil {
		return intake.Result{}, err
	}
	return st.handler.Handle(ctx, event)
}

// tick advances st.run, shows it, and dispatches the next tick.
func (st *step) tick(ctx context.Context) (err error) {
	at := st.run.Address()
	st.ticked, st.child = true, st.run.IsChild()
	if !st.run.Indexed() {
		st.log.Note("Nothing to do: the run has ended.")
		return nil
	}
	if st.run.State, err = st.handler.Notice(ctx, st.run.State); err != nil {
		return err
	}
	if st.run.State, err = st.handler.Define(ctx, st.run.State); err != nil && st.run.Ending != nil {
		return errors.Join(err, st.finish(ctx, at))
	} else if err != nil {
		return err
	}
	if wait := st.run.Waiting(time.Now()); st.run.Due(time.Now()) && wait.OnClock() {
		st.log.Stage(st.run.State, strings.ToLower(view.Title(st.run.State, time.Now())))
		st.engine.Await(ctx, st.run.State, wait.Until)
	}
	if _, moved := st.run.NewBase(); moved && st.stage == claim {
		// The job with the write token runs none of the repository's code.
		st.handed = handover{ticket: st.run.Here().String(), work: loop.Verify}
		return nil
	}
	if _, err := st.engine.CheckNewBase(ctx, st.run.State); err != nil {
		return err
	}
	after, err := st.advance(ctx, at)
	if after.Seq > 0 && after.ID != at.ID {
		// The job has gone on to other work of a campaign's.
		at, st.run.State = after.Address(), loop.Empty(after.ID)
	}
	if ctx.Err() != nil {
		// A person stopped the job, or it timed out. The next sweep takes the run up.
		st.run, _ = st.mirror.Show(context.WithoutCancel(ctx), at)
		return errors.Join(err, errors.New("the job was cancelled, or timed out; re-run it to carry on now, or else the next scheduled run will"))
	}
	if err != nil && after.Position <= st.run.Position {
		// Nothing could be written, so no limit would end a chain of such ticks.
		st.show(ctx, st.run.State)
		return fmt.Errorf("%w\nThe next scheduled run will try again", err)
	}
	return errors.Join(err, st.finish(ctx, at))
}

// reportLostState makes a deleted or rewound state branch the step's only error, and corrects the comments that still show
// their runs as live.
func (st *step) reportLostState(ctx context.Context, err error) error {
	loss, lost := errors.AsType[*store.LostWritesError](err)
	if !lost || st.stage == execute || st.stage == verify { // These stages cannot write a comment.
		return err
	}
	st.run = store.Run{}
	return errors.Join(loss, st.mirror.ShowLoss(ctx, loss))
}

// finish shows a run and dispatches its next tick.
func (st *step) finish(ctx context.Context, at loop.Address) (err error) {
	st.run, err = st.handler.Finish(ctx, at)
	if refused := st.run.Pull.Refused; refused != "" && !st.run.Pull.Draft {
		st.log.Warn(fmt.Sprintf("The result is on the branch %s, with no pull request: %s.", st.run.Pushed.Branch, refused))
	}
	if st.dailyCost > 0 {
		err = errors.Join(err, st.handler.ReconcileDeferred(ctx))
	}
	return err
}
