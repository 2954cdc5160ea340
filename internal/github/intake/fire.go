package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/git"
)

// A TriggeredLoop is a loop that an event or a schedule starts, without a command.
type TriggeredLoop struct {
	Name string
	On   spec.Triggers
}

func (h *Handler) triggeredLoops(ctx context.Context) ([]TriggeredLoop, error) {
	if h.App != nil {
		return h.App.TriggeredLoops(), nil
	}
	return h.ReadTriggeredLoops(ctx)
}

// ReadTriggeredLoops reads the loops that have triggers from the default branch.
func (h *Handler) ReadTriggeredLoops(ctx context.Context) ([]TriggeredLoop, error) {
	return h.definitions().triggered(ctx)
}

func triggerRequest(name, by string, t loop.Trigger) request {
	return request{id: name, origin: loop.Origin{By: by, Name: name, Trigger: t}}
}

// FireSlot starts a loop for a slot of its schedule, and dispatches the first tick.
func (h *Handler) FireSlot(ctx context.Context, name string, slot time.Time) error {
	return errors.Join(h.fire(ctx, triggerRequest(name, "", loop.Trigger{Slot: slot})), h.Flush(ctx))
}

// fire starts a loop for a trigger that it has not had before. If the loop is live,
// the trigger waits for that run to end.
func (h *Handler) fire(ctx context.Context, req request) error {
	snap, ledger, err := h.Ledger(ctx)
	if err != nil {
		return err
	}
	run, err := snap.Run(loop.Address{ID: req.id})
	switch {
	case err != nil:
		return err
	case !ledger.Loop(req.id).Wants(req.origin):
		h.ignore(req.id + " has had this trigger before")
		if run.Live() && run.Origin.Trigger == req.origin.Trigger {
			// This may be a re-run of the job that died.
			return h.wake(ctx, run.Address())
		}
		return nil
	case run.Live():
		if req.retry, err = h.pullChangedByPerson(ctx, run.State); err != nil {
			return err
		} else if !req.retry {
			return h.nudge(ctx, run.State, req)
		}
	case !req.changed.IsZero() && req.changed.Before(run.Began.Truncate(time.Second)):
		// The job for a second label may have waited for a runner until that run had ended.
		h.ignore(run.Name() + " began after this change to the issue")
		return nil
	}
	if busy, err := h.keeperAtWork(ctx, ledger.Loop(req.id), req.origin); busy && err == nil {
		return h.postpone(ctx, req)
	} else if err != nil {
		return err
	}
	if req.queued != nil {
		err = h.startQueued(ctx, req)
	} else {
		err = h.start(ctx, req)
	}
	if errors.Is(err, command.ErrLive) || errors.Is(err, command.ErrDuplicateComment) {
		// Another process has just started the loop, for this trigger or for another.
		return h.fire(ctx, req)
	}
	if refusal, refused := errors.AsType[command.Refusal](err); refused && req.origin.PR != 0 && req.queued == nil {
		h.Log.Warn("No loop was started: " + refusal.Error() + ".")
		return nil
	}
	return err
}

// pullChangedByPerson reports whether a person has pushed to a watching run's pull request, or closed
// it unmerged. That run follows only the base branch, so a new run must replace it.
func (h *Handler) pullChangedByPerson(ctx context.Context, s loop.State) (bool, error) {
	if s.Waiting(time.Now()).For != loop.ForTrigger || s.Origin.Branch != "" || s.Pull.Number == 0 {
		return false, nil
	}
	pull, err := h.Forge.Pull(ctx, s.Pull.Number)
	return pull.Open && pull.Head != s.Pull.Commit || pull.Declined(), err
}

// nudge passes a trigger to a live run. The trigger either wakes the run or waits in the queue for it
// to end.
func (h *Handler) nudge(ctx context.Context, s loop.State, req request) error {
	head, err := h.head(ctx, s)
	if err != nil {
		return err
	}
	if task := req.origin.Task; task != nil && s.MayWiden(task.Kind) && s.Task.FailedOn == task.FailedOn {
		if s, _, err = h.Commands.Notice(ctx, s, []loop.Payload{loop.Tasked{Task: s.Task.With(*task), Head: s.Base}}); err != nil {
			return err
		}
	}
	if h.bringsNothingNew(s, req, head) {
		s, err = h.Commands.Nudge(ctx, s.Address(), req.origin.Trigger, head)
	} else if queued, queueErr := h.toQueue(ctx, req, head); queueErr != nil {
		return queueErr
	} else {
		s, err = h.Commands.Trigger(ctx, s.Address(), queued, head)
	}
	if err != nil {
		return err
	}
	if !s.Live() {
		return h.fire(ctx, req)
	}
	h.Log.Note(fmt.Sprintf("%s is live, so no new run starts now.", s.Name()))
	return h.wake(ctx, s.Address())
}

// head returns the head of the branch that a run follows, or its base if that is gone.
func (h *Handler) head(ctx context.Context, s loop.State) (verdict.Commit, error) {
	sha, err := h.Store.Refs.Tip(ctx, git.BranchRef(cmp.Or(s.Origin.Follows(), h.Mirror.DefaultBranch)))
	if sha == "" || sha == s.Base.SHA || err != nil {
		return s.Base, err
	}
	return h.Store.Commit(ctx, sha)
}
