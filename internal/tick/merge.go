package tick

import (
	"context"
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/store"
)

// A merger is a store.Refs that can fetch the history in which two commits meet.
type merger interface {
	MergeBase(ctx context.Context, a, b string) (string, error)
}

// mergeBaseBranch moves a run on the loop's own pull request to a merge of the base
// branch into it, and reports whether that added an event. The merge is kept at a
// ref of ours, and reaches the pull request only under a verified commit.
func (e *Engine) mergeBaseBranch(ctx context.Context, c *store.Change, refusal *git.RefusedError) (added bool, err error) {
	remote, ok := e.Store.Refs.(merger)
	if !ok {
		return false, nil
	}
	if refusal != nil {
		c.Add(e.refused(refusal))
		return true, nil
	}
	head, err := e.Store.Resolve(ctx, c.Origin.Branch)
	if head == "" || err != nil {
		return false, err
	}
	target, err := e.Store.Resolve(ctx, c.Origin.Target)
	if target == "" || err != nil {
		return false, err
	}
	common, err := remote.MergeBase(ctx, head, target)
	switch {
	case err != nil:
		return false, err
	case common == "":
		c.Add(e.undeliverable(loop.ReasonConflict, "The two have no commit in common, in as much of the history as looptick fetches."))
		return true, nil
	case common == target && head == c.Base.SHA:
		return false, nil
	}
	if err := e.Store.Restore(ctx, c.State); err != nil {
		return false, err
	}
	if common == target {
		return true, e.move(ctx, c, head, "")
	}
	tree, err := e.Store.Repo.Replay(ctx, common, target, head)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		c.Add(e.undeliverable(loop.ReasonConflict, conflict.Detail))
		return true, nil
	} else if err != nil {
		return false, err
	}
	merge, err := e.Store.Repo.Commit(ctx, tree, fmt.Sprintf("Merge %.12s into %s\n", target, c.Origin.Branch), head, target)
	if err != nil {
		return false, err
	}
	c.SetRef(store.MergeRef(c.State), merge)
	return true, e.move(ctx, c, merge, head)
}
