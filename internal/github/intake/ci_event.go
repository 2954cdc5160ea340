package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// This file takes in the end of a workflow run. red_ci.go turns its failures into a task.

// onCI takes in the end of a workflow run that is no `ci` check of ours, and reports whether any loop has a use for such.
func (h *Handler) onCI(ctx context.Context, e WorkflowEnded) (bool, error) {
	run := e.Run
	if !h.isCI(run) {
		return false, nil
	}
	kept, err := h.reconcileKept(ctx, func(s loop.State) bool {
		if s.Origin.Branch != run.Branch {
			return s.Origin.Target == run.Branch && run.Conclusion == "success" && s.Idle() && len(s.Excuses) > 0
		}
		if tip, err := h.Store.Resolve(ctx, run.Branch); err == nil && tip != run.Commit {
			h.Log.Note(outdated(run))
		}
		return true
	})
	for _, number := range e.Pulls {
		if !kept && err == nil && failed(run.Conclusion) {
			kept, err = h.keepIfWanted(ctx, number, func() (ghapi.Pull, error) { return h.Forge.Pull(ctx, number) })
		}
	}
	if kept || err != nil {
		return true, err
	}
	loops, err := h.triggeredLoops(ctx)
	listens := slices.ContainsFunc(loops, func(l TriggeredLoop) bool { return l.On.CIFailure != nil || l.On.PullRequests != nil })
	for _, l := range loops {
		// A pull request's run is for whoever keeps that. Our own branches have pull requests.
		if l.On.CIFailure.Wants(run.Name, run.File, run.Branch, h.Mirror.DefaultBranch) && !store.Owns(run.Branch) && !onPullRequest(run) {
			return true, errors.Join(err, h.onBranchCI(ctx, l, run))
		}
	}
	return listens, err
}

func onPullRequest(run ghapi.CIRun) bool {
	return slices.Contains([]string{"pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment", "merge_group"}, run.Event)
}

func outdated(run ghapi.CIRun) string {
	return fmt.Sprintf("The run of %s is outdated: %s has moved on from %s.", run.Name, run.Branch, view.Short(run.Commit))
}

// onBranchCI starts a loop for a failure on a branch.
func (h *Handler) onBranchCI(ctx context.Context, l TriggeredLoop, run ghapi.CIRun) error {
	req := triggerRequest(l.Name, "", loop.Trigger{Event: fmt.Sprintf("ci %s %.12s", run.File, run.Commit)})
	_, shared, err := h.Ledger(ctx)
	if err != nil {
		return err
	}
	tip, err := h.Store.Resolve(ctx, run.Branch)
	if err == nil && tip == run.Commit && failed(run.Conclusion) && shared.Loop(l.Name).Wants(req.origin) {
		run, err = h.Forge.CIRun(ctx, run.ID) // The event may be late.
	}
	switch {
	case err != nil:
		return err
	case run.Conclusion == "success" && run.Attempt > 1:
		h.ignore(run.Name + " passed when it was re-run")
		return nil
	case !failed(run.Conclusion):
		h.ignore(run.Name + " has not failed")
		return nil
	case tip != run.Commit:
		h.Log.Note(outdated(run))
		return nil
	case !shared.Loop(l.Name).Wants(req.origin):
		return h.fire(ctx, req)
	}
	jobs, why, err := h.examine(ctx, run, "", l.On.CIFailure.Names(run.Name, run.File))
	if why != "" || err != nil {
		if err == nil {
			h.Log.Note(run.Name + " is being re-run once, in case it fails only sometimes.")
		}
		return err
	}
	req.origin.Target, req.pushed = run.Branch, run.Commit
	req.origin.Task = &loop.Task{Kind: loop.FixCI, Keys: []string{runKey(run, run.Attempt)}, FailedOn: run.Commit, Jobs: h.excerpts(jobs)}
	return h.fire(ctx, req)
}
