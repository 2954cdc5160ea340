package engine

import (
	"context"
	"errors"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/view"
)

// maxConflict bounds what a child is told of its work that did not merge.
const maxConflict = 6 << 10

// adopt adds to c a commit of the parent's that holds a child's work, or else the event that sends the child back.
func (e *Engine) adopt(ctx context.Context, c *store.Change, number int) error {
	child, err := c.Related(c.AddressOf(number))
	if err != nil {
		return err
	}
	if err := errors.Join(e.Store.Restore(ctx, c.State), e.Store.Restore(ctx, child.State)); err != nil {
		return err
	}
	repo, work := e.Store.Repo, child.Best()
	adopted := loop.Adopted{Child: number, Commit: c.Head(), Summary: work.Summary, Pictures: work.Pictures}
	tree := work.Commit.Tree
	if child.HasPart() {
		tree, err = repo.Replay(ctx, child.Seed.SHA, work.Commit.SHA, c.Head().SHA)
	} else {
		adopted.Description = work.Description
	}
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		patch, _, err := repo.Patch(ctx, child.Seed.SHA, work.Commit.SHA, maxConflict)
		c.Add(c.Conflicted(number, e.Workspace.Clean(conflict.Detail)+"\n\n"+output.Cut(e.Secrets.Redact(patch), maxConflict)))
		return err
	} else if err != nil {
		return err
	}
	if tree != c.Head().Tree {
		adopted.Commit.Tree = tree
		if adopted.Commit.SHA, err = repo.Commit(ctx, tree, view.CommitMessage(c.State, c.Attempts), c.Base.SHA); err != nil {
			return err
		}
		adopted.Changes, err = e.changes(ctx, child.Seed.SHA, work.Commit.SHA)
	}
	c.Add(adopted)
	return err
}

func (e *Engine) children(ctx context.Context, s loop.State) (states []loop.State, err error) {
	run, err := e.Store.Load(ctx, s.Address())
	if err != nil {
		return nil, err
	}
	children, err := run.ChildRuns(s.Children.List)
	for _, child := range children {
		states = append(states, child.ForAgent())
	}
	return states, err
}
