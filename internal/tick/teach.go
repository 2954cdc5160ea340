package tick

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"strings"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/view"
)

// teach adds to c a branch that proposes the run's new lessons, and nothing else.
func (e *Engine) teach(ctx context.Context, c *store.Change, refusal *git.RefusedError) error {
	if refusal != nil {
		c.Add(loop.Taught{Refused: e.Bench.clean(refusal.Error())})
		return nil
	}
	taught := loop.Taught{Lessons: c.Ledger.Fresh(c.Namesake(), c.Latest(loop.Learn).Lessons)}
	if len(taught.Lessons) == 0 {
		c.Add(taught)
		return nil
	}
	base, err := e.lessonsBase(ctx, c.State)
	if err != nil {
		return err
	}
	file := spec.LessonsFile(c.Namesake())
	data, err := e.Store.Repo.ReadFile(base, file, math.MaxInt64)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, err := spec.LessonsText(data)
	if err != nil {
		return err
	}
	text = strings.TrimLeft(strings.TrimRight(text, "\n")+"\n", "\n") + view.LessonLines(c.State, taught.Lessons)
	if taught.Commit, err = e.Store.Repo.Write(ctx, base, view.LessonsTitle(c.State)+"\n", []git.File{{Path: file, Data: []byte(text)}}); err != nil {
		return err
	}
	taught.Branch = store.LessonsBranch(c.State)
	if tip, err := e.Store.Refs.Tip(ctx, git.BranchRef(taught.Branch)); err != nil {
		return err
	} else if tip != "" {
		c.Add(loop.Taught{Refused: "The branch " + taught.Branch + " is in use."})
		return nil
	}
	c.MoveBranch(taught.Branch, "", taught.Commit)
	c.Add(taught)
	return nil
}

// lessonsBase returns the commit on which lessons are proposed: that of the branch
// from which definitions are read, so that merging them merges no other work.
func (e *Engine) lessonsBase(ctx context.Context, s loop.State) (sha string, err error) {
	if sha = s.Base.SHA; e.Default != nil {
		if _, sha, err = e.Default(ctx); err != nil {
			return "", err
		}
	}
	_, err = e.Store.Commit(ctx, sha)
	return sha, err
}
