package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/view"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// This file handles triggers that arrive while a loop has a live run.

// bringsNothingNew reports whether a live run, whose branch is at head, already does all that a trigger asks for.
func (h *Handler) bringsNothingNew(s loop.State, req request, head verdict.Commit) bool {
	if req.queued != nil {
		return false
	}
	if s.IsCampaign() && (req.pushed == "" || req.origin.SameTarget(s.Origin)) {
		return true // The run lists its items again.
	}
	if task := req.origin.Task; task != nil {
		return s.Handled(task.Keys[0]) || s.Task != nil && slices.Contains(s.Task.Keys, task.Keys[0])
	}
	sameCommit := req.pushed == s.Base.SHA && req.origin.SameTarget(s.Origin) || req.origin.PR != 0 && head.SHA == s.Base.SHA
	// Any further change to an issue asks for the work that its run is already doing.
	return req.resumes || req.origin.Issue != 0 || sameCommit || h.heldByEarlierTry(s)
}

// toQueue returns what the ledger keeps of a request.
func (h *Handler) toQueue(ctx context.Context, req request, head verdict.Commit) (ledger.QueuedRun, error) {
	if req.queued != nil {
		return *req.queued, nil
	}
	req.origin.Target = cmp.Or(req.origin.Target, h.Mirror.DefaultBranch)
	req.origin.Workflow, req.origin.App = h.Workflow, h.App != nil
	if h.App != nil || h.Step.Running == h.Workflow {
		return ledger.QueuedRun{Origin: req.origin}, nil
	}
	def, err := h.definitions().resolve(ctx, &req)
	if err == nil {
		def, err = h.Commands.Vet(def, head)
	}
	return ledger.QueuedRun{Origin: req.origin, Definition: &def}, err
}

// keeperAtWork reports whether a new run would build on a pull request whose keeping has a task.
func (h *Handler) keeperAtWork(ctx context.Context, memo ledger.LoopRecord, o loop.Origin) (bool, error) {
	pull := memo.LastProposal(cmp.Or(o.Target, h.Mirror.DefaultBranch)).Pull
	if pull == 0 || memo.ID == loop.ForPR(pull) {
		return false, nil
	}
	keeper, err := h.Store.Load(ctx, loop.Address{ID: loop.ForPR(pull)})
	if !keeper.Live() || !keeper.Origin.Keep || err != nil {
		return false, err
	}
	if h.lookIfIdle(ctx, keeper.State) {
		keeper, err = h.Finish(ctx, keeper.Address())
	}
	return keeper.Live() && keeper.Task != nil, err
}

// postpone queues a trigger whose loop has no live run.
func (h *Handler) postpone(ctx context.Context, req request) error {
	h.Log.Note(fmt.Sprintf("The pull request of %s is being worked on, so no new run starts now.", req.id))
	if req.queued != nil {
		return nil
	}
	head, err := h.Store.Commit(ctx, h.tip)
	if err != nil {
		return err
	}
	queued, err := h.toQueue(ctx, req, head)
	if err != nil {
		return err
	}
	return h.Commands.Postpone(ctx, req.id, queued)
}

// startQueued begins the run for a queued trigger. It uses none of this step's
// inputs, so any job and the App can do it.
func (h *Handler) startQueued(ctx context.Context, req request) error {
	// The default branch may have moved since this job began, which is why the trigger came.
	h.tip = ""
	if err := h.FindDefault(ctx); err != nil {
		return err
	}
	if h.App == nil && !req.origin.App && req.origin.Workflow == h.Workflow {
		// Its first tick is dispatched, which a workflow for single attempts may not allow.
		if _, err := h.Store.Commit(ctx, h.tip); err != nil {
			return err
		}
		if err := h.checkDispatch(ctx); err != nil {
			return err
		}
	}
	head, err := h.placer().Place(ctx, req.id, &req.origin, false)
	if err != nil {
		return err
	}
	base, err := h.Store.Commit(ctx, head)
	if err != nil {
		return err
	}
	var s loop.State
	if def := req.queued.Definition; def == nil {
		s, err = h.Commands.Request(ctx, req.id, loop.Requested{Base: base, Origin: req.origin}, req.retry)
	} else {
		s, err = h.startAs(ctx, req, *def, base)
	}
	if err != nil {
		return err
	}
	h.Log.Note(fmt.Sprintf("%s starts for a trigger that came during the run before it.", s.Name()))
	return h.wake(ctx, s.Address())
}

// fireQueued starts a loop's queued trigger if the previous run has ended, and dispatches the first
// tick.
func (h *Handler) fireQueued(ctx context.Context, memo ledger.LoopRecord, latest loop.State) error {
	queued, due := memo.Due(latest, time.Now())
	if !due {
		return nil
	}
	if task := queued.Origin.Task; task != nil {
		if tip, err := h.Store.Refs.Tip(ctx, git.BranchRef(queued.Origin.Target)); err != nil {
			return err
		} else if tip != task.FailedOn {
			h.Log.Note(fmt.Sprintf("The queued failure of CI is outdated: %s has moved on from %s.", queued.Origin.Target, view.Short(task.FailedOn)))
			return h.Commands.Discard(ctx, memo.ID, queued.Origin)
		}
	}
	// The event's own result is set aside, so that this run does not take its place.
	defer func(result Result) { h.result = result }(h.result)
	h.result = Result{}
	err := h.fire(ctx, request{id: memo.ID, origin: queued.Origin, queued: &queued})
	if _, refused := errors.AsType[command.Refusal](err); refused || ghapi.IsPermanent(err) {
		h.Log.Warn("No run was started for a queued trigger of " + memo.ID + ": " + err.Error())
		return h.Commands.Discard(ctx, memo.ID, queued.Origin)
	}
	return errors.Join(err, h.Flush(ctx))
}

// FireAllQueued starts every queued trigger that is due, in case the job that ended the previous run
// crashed first.
func (h *Handler) FireAllQueued(ctx context.Context) error {
	snap, shared, err := h.Ledger(ctx)
	for _, id := range shared.Queued() {
		run, runErr := snap.Run(loop.Address{ID: id})
		if runErr == nil {
			runErr = h.fireQueued(ctx, shared.Loop(id), run.State)
		}
		err = errors.Join(err, runErr)
	}
	return err
}
