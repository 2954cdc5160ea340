package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/workflow"
	"github.com/looptick/looptick/internal/view"
)

// deliver adds to c the move of a branch to the verified commit, or else the
// event that says why not.
func (e *Engine) deliver(ctx context.Context, c *store.Change) error {
	if e.cancelIfClosed(ctx, c) {
		return nil
	}
	if err := e.Store.Restore(ctx, c.State); err != nil {
		return err
	}
	if there, err := e.draftHoldsBest(ctx, c.State); err != nil {
		return err
	} else if there {
		c.Add(*c.LastPush())
		return nil
	}
	if e.mayNotPushWorkflows(c.State) {
		c.Add(e.undeliverable(loop.ReasonRefused, "It changes "+workflow.Dir+", which a workflow's token may not push. "+
			"Apply the patch yourself, or give the step a github-token that may, and continue the run."))
		return nil
	}
	if own, err := e.needsOwnBranch(ctx, c.State); err != nil {
		return err
	} else if own {
		return e.deliverToOwn(ctx, c)
	}
	head, err := e.Store.Resolve(ctx, c.Origin.Branch)
	switch yield, yields := c.Yield(); {
	case err != nil:
		return err
	case head == "":
		c.Add(endedAsClosed)
	case head == c.BranchHead():
		return e.put(ctx, c, c.Origin.Branch, head)
	case yields:
		c.Add(yield)
	case c.RebaseLimitReached():
		c.Add(e.undeliverable(loop.ReasonRefused, fmt.Sprintf("The branch moved again after each of %d verifications.", loop.MaxMoves)))
	default:
		if added, err := e.mergeBaseBranch(ctx, c, nil); added || err != nil {
			return err
		}
		return e.move(ctx, c, head, loop.Moved{})
	}
	return nil
}

var endedAsClosed = loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonClosed}

// cancelIfClosed ends a run whose pull request or issue is closed, and reports whether it did.
func (e *Engine) cancelIfClosed(ctx context.Context, c *store.Change) bool {
	closed := e.Closed != nil && e.Closed(ctx, c.State)
	if closed {
		c.Add(endedAsClosed)
	}
	return closed
}

// mayNotPushWorkflows reports whether the best work changes a workflow, which the token may not.
func (e *Engine) mayNotPushWorkflows(s loop.State) bool {
	return e.NoWorkflows && !s.RetryRefusedPush && e.workflows(s.Base.SHA) != e.workflows(s.Head().SHA)
}

// needsOwnBranch reports whether the result goes to a branch of the loop's own. It does if the pull request's head is
// the default branch, which can change during a run.
func (e *Engine) needsOwnBranch(ctx context.Context, s loop.State) (bool, error) {
	if s.Origin.Branch == "" || e.defaultBranch == nil {
		return s.Origin.Branch == "", nil
	}
	branch, _, err := e.defaultBranch(ctx)
	return branch == s.Origin.Branch, err
}

func (e *Engine) put(ctx context.Context, c *store.Change, branch, from string) error {
	delivered, err := e.finalCommit(ctx, c.State, branch)
	if err != nil {
		return err
	}
	if c.Origin.Workflow != "" && c.Proposes(branch) {
		if delivered.Patch, err = e.patchID(ctx, c.State); err != nil {
			return err
		}
	}
	c.MoveBranch(branch, from, delivered.Commit)
	c.Add(delivered)
	return nil
}

// patchID identifies the run's best work. Beyond store.MaxPatch, each file's line counts replace its diff.
func (e *Engine) patchID(ctx context.Context, s loop.State) (string, error) {
	patch, whole, err := e.Store.Repo.Patch(ctx, s.Base.SHA, s.Head().SHA, store.MaxPatch)
	if whole || err != nil {
		return loop.PatchID(patch), err
	}
	stats, err := e.Store.Repo.Stats(ctx, s.Base.SHA, s.Head().SHA)
	return loop.PatchID(fmt.Sprintln(stats) + patch), err
}

// stopIfDeclined ends a run whose result is a patch that a person has closed unmerged.
func (e *Engine) stopIfDeclined(ctx context.Context, c *store.Change) error {
	if !c.MayRepeatDeclined() {
		return nil
	}
	if err := e.Store.Restore(ctx, c.State); err != nil {
		return err
	}
	patch, err := e.patchID(ctx, c.State)
	if ending, repeats := c.RepeatsDeclined(patch); repeats && err == nil {
		c.Add(ending)
	}
	return err
}

func (e *Engine) undeliverable(reason loop.Reason, detail string) loop.Ended {
	return loop.Ended{Phase: loop.Escalated, Reason: reason, Detail: e.Workspace.Clean(detail)}
}

func (e *Engine) refused(refusal *git.RefusedError) loop.Ended {
	if refusal.TimedOut() {
		return e.undeliverable(loop.ReasonRefused, "GitHub's check of the push timed out each time that it was tried. Nothing is wrong with the set-up; continue the run to try again.")
	}
	return e.undeliverable(loop.ReasonRefused, refusal.Detail)
}

func (e *Engine) workflows(commit string) (id string) {
	_ = e.Store.Repo.Open(commit+":"+workflow.Dir, func(o git.Object) error {
		id = o.SHA
		return nil
	})
	return id
}

// rebaseIfWorkflowsChanged moves the work to the head of its base branch, or to a new merge of that, if a
// workflow has changed there and the next push would carry the old one. GitHub refuses a
// commit with a workflow that is at the tip of no branch.
func (e *Engine) rebaseIfWorkflowsChanged(ctx context.Context, c *store.Change, refusal *git.RefusedError) (moved bool, err error) {
	_, delivers := c.Next(c.Now).(loop.Deliver)
	_, works := c.Next(c.Now).(loop.Do)
	asksCI := works && !c.IsCampaign() && c.Ending == nil && c.Def.Has(spec.KindCI) && c.Partial == nil
	pushes := delivers && !c.DraftIsBest() || c.DraftDue() && c.Ending == nil
	// from is the commit of the base branch that the run is based on, if there is one.
	from := c.Base.SHA
	if c.Origin.Branch != "" {
		from = c.MergedFrom
	}
	if !pushes && !asksCI || from == "" || c.Origin.Target == "" || c.RebaseLimitReached() {
		return false, nil
	}
	head, err := e.Store.Resolve(ctx, c.Origin.Target)
	if head == "" || head == from || err != nil {
		return false, err
	}
	if _, err := e.Store.Commit(ctx, from); err != nil || e.workflows(head) == e.workflows(from) {
		return false, err
	}
	if c.Origin.Branch != "" {
		return e.mergeBaseBranch(ctx, c, refusal)
	}
	if err := e.Store.Restore(ctx, c.State); err != nil {
		return false, err
	}
	return true, e.move(ctx, c, head, loop.Moved{})
}

// move rebases the work on a new head, where it must be verified again. If head is a merge that we have just made,
// moved has its parents.
func (e *Engine) move(ctx context.Context, c *store.Change, head string, moved loop.Moved) (err error) {
	moved.Base.SHA = head
	if moved.Base.Tree, err = e.Store.Repo.TreeOf(head); err != nil {
		return err
	}
	work := c.Best()
	if c.Open() != nil && c.Forced == nil {
		work = c.Open()
	}
	if work == nil {
		c.Add(moved)
		return nil
	}
	tree, err := e.Store.Repo.Replay(ctx, c.Base.SHA, work.Commit.SHA, head)
	switch conflict, ok := errors.AsType[*git.ConflictError](err); {
	case ok && c.Redo && c.Forced == nil:
		c.Add(moved)
		return nil
	case ok && c.Origin.Keep && c.HasTask(loop.AnswerReview):
		c.Add(loop.TaskEnded{Reason: loop.ReasonOvertaken}) // The threads that are still open make a new task.
		return nil
	case ok:
		c.Add(e.undeliverable(loop.ReasonConflict, conflict.Detail))
		return nil
	case err != nil:
		return err
	}
	sha, err := e.Store.Repo.Commit(ctx, tree, view.CommitMessage(c.State, work.Attempt), head)
	if err != nil {
		return err
	}
	moved.Commit = verdict.Commit{SHA: sha, Tree: tree}
	moved.Changes, err = e.changes(ctx, head, sha)
	c.Add(moved)
	return err
}

func (e *Engine) deliverToOwn(ctx context.Context, c *store.Change) error {
	branch, tip, err := e.freeOwnBranch(ctx, c)
	if err != nil {
		return err
	} else if branch != "" {
		return e.put(ctx, c, branch, tip)
	}
	c.Add(e.noFreeBranch(store.OwnBranches(c.State)))
	return nil
}

func (e *Engine) noFreeBranch(names []string) loop.Ended {
	return e.undeliverable(loop.ReasonRefused, "Each of these names is in use, or clashes with a branch: "+strings.Join(names, ", ")+". Rename or delete one, and continue the run.")
}

// freeOwnBranch returns the branch that the run's work is to replace, or "" if there is none. That is its draft's, or
// looptick/ID, unless a person has committed there or has it checked out, or another branch's name is in the way.
func (e *Engine) freeOwnBranch(ctx context.Context, c *store.Change) (branch, tip string, err error) {
	branches, err := e.Store.Refs.Branches(ctx)
	if err != nil {
		return "", "", err
	}
	names := store.OwnBranches(c.State)
	if c.HasDraft() {
		names = append([]string{c.Drafted.Branch}, names...)
	}
	for _, branch := range names {
		if free, err := e.free(ctx, c, branch, branches[branch]); err != nil {
			return "", "", err
		} else if free && branches.Allow(branch) {
			return branch, branches[branch], nil
		}
	}
	return "", "", nil
}

// free reports whether a branch may be replaced: nobody has it checked out, and it is absent or as an earlier run of
// this loop left it.
func (e *Engine) free(ctx context.Context, c *store.Change, branch, tip string) (bool, error) {
	if e.checkedOut != nil {
		if taken, err := e.checkedOut(ctx, branch); taken || err != nil {
			return false, err
		}
	}
	for n := c.Run; n > 0 && tip != ""; n-- {
		earlier, err := c.Snapshot.Run(loop.Address{ID: c.ID, Run: n})
		if err != nil {
			return false, err
		}
		if d := earlier.LastPush(); d != nil && d.Branch == branch {
			// A run on a pull request has built on whatever people put there.
			return d.Commit == tip && earlier.Origin.Branch == "", nil
		}
	}
	return tip == "", nil
}
