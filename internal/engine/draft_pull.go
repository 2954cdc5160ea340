package engine

import (
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// pushDraft adds to c the move of the loop's own branch to work that waits for a person, or else
// the event that says why not. A refusal ends nothing, since a person can be asked without a draft.
func (e *Engine) pushDraft(ctx context.Context, c *store.Change, refusal *git.RefusedError) error {
	if e.cancelIfClosed(ctx, c) {
		return nil
	}
	if err := e.Store.Restore(ctx, c.State); err != nil {
		return err
	}
	branch, tip, err := e.freeOwnBranch(ctx, c)
	drafted := loop.Drafted{Commit: c.Head().SHA}
	switch {
	case err != nil:
		return err
	case refusal != nil:
		drafted.Refused = e.refused(refusal).Detail
	case e.mayNotPushWorkflows(c.State):
		drafted.Refused = "It changes " + workflow.Dir + ", which a workflow's token may not push."
	case branch == "":
		drafted.Refused = "Each name for the loop's branch is in use."
	default:
		final, finalErr := e.finalCommit(ctx, c.State, branch)
		if finalErr != nil {
			return finalErr
		}
		drafted = loop.Drafted{Branch: branch, Commit: final.Commit, From: final.From, Hold: final.Hold}
		drafted.Patch, err = e.patchID(ctx, c.State)
		c.MoveBranch(branch, tip, drafted.Commit)
	}
	c.Add(drafted)
	return err
}

// draftHoldsBest reports whether the best commit needs no push, because the run's draft has it. People
// may have added commits to the draft, or merged it and deleted its branch.
func (e *Engine) draftHoldsBest(ctx context.Context, s loop.State) (bool, error) {
	if !s.DraftIsBest() {
		return false, nil
	}
	tip, err := e.Store.Resolve(ctx, s.Drafted.Branch)
	remote, hasHistory := e.Store.Refs.(merger)
	switch {
	case err != nil, tip == s.Drafted.Commit:
		return err == nil, err
	case tip == "":
		return s.DraftPull(s.Drafted.Branch) != 0, nil
	case !hasHistory:
		return false, nil
	}
	common, err := remote.MergeBase(ctx, tip, s.Drafted.Commit)
	return common == s.Drafted.Commit, err
}
