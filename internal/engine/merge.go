package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/verify/guard"
	"github.com/looptick/looptick/internal/view"
)

// A merger is a store.Refs that can fetch the history in which two commits meet.
type merger interface {
	MergeBase(ctx context.Context, a, b string) (string, error)
}

// mergeBaseBranch moves a run on the loop's own pull request, with any work that it has, to a
// merge of the base branch's head into the pull request's. It reports whether that added an
// event. The merge is kept at a ref of ours, and reaches the pull request only under the result.
func (e *Engine) mergeBaseBranch(ctx context.Context, c *store.Change, refusal *git.RefusedError) (added bool, err error) {
	remote, ok := e.Store.Refs.(merger)
	if !ok || !c.MergesBase() {
		return false, nil
	}
	fail := func(ending loop.Ended) (bool, error) {
		ending.Merging = true
		c.Add(ending)
		return true, nil
	}
	if refusal != nil {
		return fail(e.refused(refusal))
	}
	head, err := e.Store.Resolve(ctx, c.Origin.Branch)
	if head == "" || err != nil {
		return false, err
	}
	target, err := e.Store.Resolve(ctx, c.Origin.Target)
	if target == "" || err != nil {
		return false, err
	}
	// This comes first, because a fetch may cut the history that the merge needs.
	if err := e.Store.Restore(ctx, c.State); err != nil {
		return false, err
	}
	common, err := remote.MergeBase(ctx, head, target)
	switch isTask := c.HasTask(loop.MergeBase); {
	case err != nil:
		return false, err
	case isTask && (c.MergedInto != "" || head != c.Base.SHA || common == target):
		c.Add(loop.TaskEnded{Reason: loop.ReasonOvertaken})
		return true, nil
	case common == "":
		return fail(e.undeliverable(loop.ReasonConflict, "The two have no commit in common, in as much of the history as looptick fetches."))
	case common == target && head == c.Base.SHA:
		return false, nil
	case common == target:
		return true, e.move(ctx, c, head, loop.Moved{})
	}
	tree, err := e.Store.Repo.Merge(ctx, head, target)
	merged := loop.Merged{MergedFrom: target, MergedInto: head}
	if c.HasTask(loop.MergeBase) {
		merged.Common = common
	}
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		if why := unresolvable(c.State, conflict); why != "" {
			return fail(e.undeliverable(loop.ReasonConflict, why))
		}
		tree, merged.Conflicts = conflict.Tree, conflict.Paths
	} else if err != nil {
		return false, err
	}
	var merge ghapi.Commit
	if message := fmt.Sprintf("Merge %.12s into %s\n\n%s", target, c.Origin.Branch, view.Trailers(c.State)); c.HasTask(loop.MergeBase) {
		merge.SHA, err = e.Store.Repo.Commit(ctx, tree, message, head, target) // The delivery replaces this commit.
	} else {
		merge, err = e.authored(ctx, c.State, []string{head, target}, content{tree, message})
	}
	if err != nil {
		return false, err
	}
	return true, e.move(ctx, c, merge.SHA, loop.Moved{Merged: merged})
}

// maxConflicts is how many files an agent is asked to resolve.
const maxConflicts = 100

// unresolvable says why a conflict is a person's to resolve, or returns "" if it is the agent's.
func unresolvable(s loop.State, conflict *git.ConflictError) string {
	if !s.HasTask(loop.MergeBase) {
		return conflict.Detail
	}
	if len(conflict.Paths) > maxConflicts {
		return fmt.Sprintf("%d files conflict, and the agent is given at most %d.", len(conflict.Paths), maxConflicts)
	}
	for _, file := range conflict.Paths {
		if rule := guard.PathRule(s.Def, file); rule != "" {
			return file + " conflicts, and " + rule + "."
		}
	}
	return ""
}
