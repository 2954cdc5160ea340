package engine

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"path"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// proposeLessons adds to c a branch that proposes the run's new lessons, and nothing else.
func (e *Engine) proposeLessons(ctx context.Context, c *store.Change, refusal *git.RefusedError) error {
	if refusal != nil {
		c.Add(loop.Taught{Refused: e.Workspace.Clean(refusal.Error())})
		return nil
	}
	base, err := e.lessonsBase(ctx, c.State)
	if err != nil {
		return err
	}
	branches, err := e.Store.Refs.Branches(ctx)
	if err != nil {
		return err
	}
	names := store.LessonsBranches(c.State)
	taught, file := loop.Taught{Branch: names[max(0, slices.IndexFunc(names, branches.Allow))]}, spec.LessonsFile(c.DefinitionName())
	entries, err := e.Store.Repo.List(ctx, base+":"+spec.Dir)
	// Only lessons that a person will see count as proposed.
	switch entry := entries[path.Base(file)]; {
	case branches[taught.Branch] != "":
		c.Add(loop.Taught{Refused: "The branch " + taught.Branch + " is in use."})
		return nil
	case err == nil && entry.Mode == git.ModeLink:
		c.Add(loop.Taught{Refused: file + " is a link; make it a plain file."})
		return nil
	}
	if taught.Lessons = c.Ledger.RecordLessons(c.DefinitionName(), c.Latest(loop.Learn).Lessons); len(taught.Lessons) == 0 {
		c.Add(loop.Taught{})
		return nil
	}
	data, err := e.Store.Repo.ReadFile(base, file, math.MaxInt64)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data = spec.WithLessons(data, view.LessonLines(c.State, taught.Lessons))
	if taught.Commit, err = e.commitLessons(ctx, c.State, base, git.File{Path: file, Data: data}); err != nil {
		return err
	}
	c.MoveBranch(taught.Branch, "", taught.Commit)
	c.Add(taught)
	return nil
}

func (e *Engine) commitLessons(ctx context.Context, s loop.State, base string, file git.File) (string, error) {
	message := view.LessonsTitle(s) + "\n\n" + view.Trailers(s)
	written, err := e.Store.Repo.Write(ctx, base, message, []git.File{file})
	if err != nil {
		return "", err
	}
	tree, err := e.Store.Repo.TreeOf(written)
	if err != nil {
		return "", err
	}
	made, err := e.authored(ctx, s, []string{base}, content{tree, message})
	return made.SHA, err
}

// lessonsBase returns the commit on which lessons are proposed: that of the branch
// from which definitions are read, so that merging them merges no other work.
func (e *Engine) lessonsBase(ctx context.Context, s loop.State) (sha string, err error) {
	if sha = s.Base.SHA; e.defaultBranch != nil {
		if _, sha, err = e.defaultBranch(ctx); err != nil {
			return "", err
		}
	}
	_, err = e.Store.Commit(ctx, sha)
	return sha, err
}
