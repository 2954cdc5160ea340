package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
)

// onApproved takes in an approval of a run's draft. The job of such an event runs the pull request's
// own copy of the workflow, so the tick that follows is dispatched to the default branch's.
func (h *Handler) onApproved(ctx context.Context, e Approved) error {
	runs, err := h.runsAt(ctx, e.Number)
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(s loop.State) bool { return !s.HasDraft() || s.Pull.Number != e.Number })
	if len(runs) == 0 {
		return h.onPull(ctx, PullChanged(e))
	}
	return h.noticeEach(ctx, runs)
}

// approveIfApproved records a writer's approval of the commit that waits in the run's draft. An event
// may be late or lost, or start no workflow, so GitHub is asked what stands now.
func (h *Handler) approveIfApproved(ctx context.Context, s loop.State) (loop.State, error) {
	if !s.AsksInDraft() || s.Pull.Commit != s.Drafted.Commit {
		return s, nil
	}
	approvals, err := h.Forge.Approvals(ctx, s.Pull.Number)
	if err != nil {
		h.Log.Warn(err.Error())
	}
	for _, a := range approvals {
		if may, err := h.Forge.CanWrite(ctx, a.By); err != nil {
			return s, err
		} else if !may {
			h.Log.Note(fmt.Sprintf("The approval of %s does not count, since only a writer's does.", a.By))
			continue
		}
		after, err := h.Commands.ApproveDraft(ctx, s.Address(), command.Sender{Name: a.By, Written: a.At}, a.Commit)
		if _, refused := errors.AsType[command.Refusal](err); !refused {
			return after, err
		}
		h.Log.Note("Nothing was changed: " + err.Error() + ".")
		s = after
	}
	return s, nil
}

// refuseDraft refuses a run on a pull request that is a live run's draft. That run would find the
// checks green, and give a success status to work that nobody has approved.
func refuseDraft(snap store.Snapshot, shared ledger.Ledger, number int) error {
	for _, id := range shared.At(number) {
		if run, err := snap.Run(loop.Address{ID: id}); err != nil {
			return err
		} else if run.Live() && run.HasDraft() && run.Pull.Number == number {
			return command.Refusal(fmt.Sprintf("this pull request is a draft of `%s`; approve, reject or cancel that first", run.Name()))
		}
	}
	return nil
}
