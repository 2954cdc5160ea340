package action

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/intake"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/view"
)

// handle does what the event asks for.
func (st *step) handle(ctx context.Context) error {
	if st.context.EventName == "issue_comment" {
		var event gh.IssueCommentEvent
		if err := st.payload(&event); err != nil {
			return err
		}
		comment, ignored := intake.FromComment(&event)
		if ignored != "" {
			st.log.Note("Nothing to do: " + ignored + ".")
			return nil
		}
		return st.onComment(ctx, comment)
	}

	var event struct {
		Inputs struct{ Loop string }
		Pull   struct{ Number int } `json:"pull_request"`
		Ended  struct {
			Branch string `json:"head_branch"`
		} `json:"workflow_run"`
	}
	if err := errors.Join(st.invalid, st.payload(&event), st.findDefault(ctx)); err != nil {
		return err
	}
	var sweepErr error
	sweeps := st.context.EventName == "schedule" || st.context.EventName == "workflow_run"
	if sweeps {
		sweepErr = st.sweep(ctx)
	}
	switch dispatched := strings.TrimSpace(event.Inputs.Loop); {
	case st.context.EventName == "workflow_dispatch" && dispatched != "":
		return st.onAddress(ctx, dispatched)
	case strings.HasPrefix(event.Ended.Branch, store.CIPrefix):
		// The answer to one run's question must not start or wake another.
		return sweepErr
	case st.loop == "" && st.inline.Goal == "":
		if !sweeps {
			st.log.Note("Nothing to do: the step has neither a `loop` nor a `goal` input.")
		}
		return sweepErr
	case event.Pull.Number != 0:
		return st.onPull(ctx, event.Pull.Number)
	default:
		return errors.Join(sweepErr, st.onAddress(ctx, cmp.Or(st.loop, spec.DefaultName)))
	}
}

func (st *step) payload(into any) error {
	data, err := os.ReadFile(st.context.EventPath)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("reading the event in GITHUB_EVENT_PATH: %w", err)
	}
	return nil
}

// onAddress ticks the run at an address. Only a bare name starts one.
func (st *step) onAddress(ctx context.Context, text string) error {
	at, err := loop.ParseAddress(text)
	if err != nil {
		return err
	}
	if st.run, err = st.store.Load(ctx, at); err != nil {
		return err
	}
	switch {
	case at.Run == 0 && !st.run.Live():
		if err := spec.CheckName(at.ID); err != nil {
			return fmt.Errorf("%s has no live run; comment /loop there to start one", at.ID)
		}
		err := st.start(ctx, request{id: at.ID, name: at.ID, base: st.tip, origin: loop.Origin{By: st.context.Actor}})
		if err != nil {
			return err
		}
	case at.Run == 0:
		if err := st.wake(ctx); err != nil {
			return err
		}
	case st.run.Seq == 0:
		return fmt.Errorf("there is no run %s; give the loop's name alone to start one", at)
	case st.run.Stale(at) && !st.heldByEarlierTry() && st.run.Ending == nil:
		st.log.Note(fmt.Sprintf("Nothing to do: the run has moved on since %s.", at))
		return nil
	}
	return st.tick(ctx)
}

// heldByEarlierTry reports whether this job is a re-run of one that died holding the lease.
func (st *step) heldByEarlierTry() bool {
	return st.run.Lease != nil && st.run.Lease.Holder.WorkflowRun == st.context.RunID
}

// onPull runs the step's own loop on the pull request that the event is about.
func (st *step) onPull(ctx context.Context, number int) error {
	err := st.startOnPull(ctx, request{origin: loop.Origin{By: st.context.Actor, PR: number}})
	if refusal, ok := errors.AsType[control.Refusal](err); ok && refusal != control.ErrLive {
		st.log.warn("No loop was started: " + refusal.Error() + ".")
		return nil
	} else if err != nil && !ok {
		return err
	} else if ok {
		if err := st.wake(ctx); err != nil {
			return err
		}
	}
	return st.tick(ctx)
}

// wake lets a watching run know of this trigger.
func (st *step) wake(ctx context.Context) error {
	if st.run.Waiting(time.Now()).For != loop.ForTrigger {
		return nil
	}
	sha, err := st.store.Resolve(ctx, cmp.Or(st.run.Origin.Branch, st.mirror.DefaultBranch))
	if sha == "" || err != nil {
		return err
	}
	head, err := st.store.Commit(ctx, sha)
	if err == nil {
		st.run.State, err = st.desk.Wake(ctx, st.run.Address(), head)
	}
	return err
}

// tick advances st.run, shows it, and arms the next tick.
func (st *step) tick(ctx context.Context) error {
	at := st.run.Address()
	st.ticked = true
	if !st.run.Indexed() {
		st.log.Note("Nothing to do: the run has ended.")
		return nil
	}
	if err := st.cancelIfClosed(ctx, st.run.State); err != nil {
		return err
	}
	if wait := st.run.Waiting(time.Now()); st.run.Due(time.Now()) && wait.For == loop.ForBackOff {
		st.log.Stage(st.run.State, "waiting to try again")
		st.engine.Await(ctx, st.run.State, wait.Until)
	}
	if st.run.Ending == nil {
		for _, gap := range st.engine.Bench.Site.Gaps() {
			st.log.warn(gap)
		}
	}
	after, err := st.advance(ctx, at)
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

// finish shows a run and arms its next tick. If the workflow does not allow
// that, the run is stopped, and its comment says what to change.
func (st *step) finish(ctx context.Context, at loop.Address) (err error) {
	st.run, err = st.mirror.Finish(ctx, at)
	if _, hopeless := errors.AsType[*github.SetupError](err); hopeless && st.run.Ending == nil {
		return st.halt(ctx, at, err)
	}
	return err
}

// revive takes in CI's answer if the run waits for one, and then finishes it.
func (st *step) revive(ctx context.Context, s loop.State) (err error) {
	if _, waits := s.Pending(); waits {
		_, err = st.engine.Conclude(ctx, s.Address())
	}
	return errors.Join(err, st.finish(ctx, s.Address()))
}

func (st *step) halt(ctx context.Context, at loop.Address, cause error) error {
	if _, err := st.desk.Halt(ctx, at, cause.Error()); err != nil {
		return errors.Join(cause, err)
	}
	// This can only fail for the same cause.
	st.run, _ = st.mirror.Finish(ctx, at)
	return cause
}

func (st *step) cancelIfClosed(ctx context.Context, s loop.State) error {
	if !s.Live() || !st.closed(ctx, s) {
		return nil
	}
	_, err := st.desk.Close(ctx, s.Address())
	return err
}

// closed reports whether a run's pull request is known to be closed.
func (st *step) closed(ctx context.Context, s loop.State) bool {
	if s.Origin.PR == 0 {
		return false
	}
	pull, err := st.api.Pull(ctx, s.Origin.PR)
	if err != nil {
		st.log.warn(err.Error())
	}
	return err == nil && !pull.Open
}

// sweep revives runs whose runner or dispatch was lost, ends waits that are
// over, and finishes showing runs that have ended.
func (st *step) sweep(ctx context.Context) error {
	snap, err := st.store.Read(ctx)
	if err != nil {
		return err
	}
	ids, err := snap.Live()
	for _, id := range ids {
		run, runErr := snap.Run(loop.Address{ID: id})
		if runErr == nil && run.Origin.Workflow != "" {
			runErr = errors.Join(st.cancelIfClosed(ctx, run.State), st.revive(ctx, run.State))
		}
		err = errors.Join(err, runErr)
	}
	st.log.Note("Checked on " + view.Count(len(ids), "live loop") + ".")
	st.run.Seq = 0 // the outputs are not about any one of them
	return err
}
