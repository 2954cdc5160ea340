package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// maxUncommitted bounds what one snapshot adds to the objects of a person's repository.
const maxUncommitted = 200 << 20

// snapshot stores the files of a working tree, except the loops' own logs, and returns their tree.
func (s *Session) snapshot(ctx context.Context, clone *git.Clone, repo *git.Repo, tracked string) (string, error) {
	logs, inside := within(clone.Top, string(s.Folder))
	isLog := func(path string) bool {
		return inside && strings.HasPrefix(path, strings.TrimPrefix(logs+"/loops/", "./"))
	}
	tree, err := repo.Snapshot(ctx, clone.Top, tracked, isLog, maxUncommitted)
	if large, ok := errors.AsType[*git.TooLargeError](err); ok {
		err = fmt.Errorf("the uncommitted files, of which %s is the largest, hold over %d MB; have git ignore what is built or downloaded", large.Largest, maxUncommitted>>20)
	}
	return tree, err
}

// withStart adds the files that a loop starts from, if its folder is in a git repository.
func (s *Session) withStart(ctx context.Context, first journal.Opened) journal.Opened {
	err := inRepository(ctx, first.Dir(), func(clone *git.Clone, repo *git.Repo) error {
		if clone.IgnoresFolder(ctx) {
			return errors.New("git ignores the loop's folder")
		}
		head, _ := clone.Head(ctx) // a new repository has none
		tree, err := s.snapshot(ctx, clone, repo, head)
		if err == nil {
			first.Start = journal.Start{Top: clone.Top, Tree: tree}
		}
		return err
	})
	if first.Start.Tree == "" && !errors.Is(err, git.ErrNoRepository) {
		first.Unguarded = s.oneLine(err.Error())
	}
	return first
}

// files returns a guarded loop's files as they are now.
func (s *Session) files(ctx context.Context, st *journal.State) (seen journal.Guarded) {
	if st.Start.Tree == "" {
		return seen
	}
	err := inRepository(ctx, st.Start.Top, func(clone *git.Clone, repo *git.Repo) (err error) {
		if !repo.Has(st.Start.Tree) {
			return errors.New("git has pruned the files that the loop started from; start a new loop")
		}
		seen.Tree, err = s.snapshot(ctx, clone, repo, st.Start.Tree)
		return err
	})
	if err != nil {
		seen.Unverified = "the guard could not be applied: " + s.oneLine(err.Error())
	}
	return seen
}

// stale says why a running loop's pass no longer holds for its files, or returns "".
func (s *Session) stale(ctx context.Context, st *journal.State) (why string) {
	if verified, _ := st.Verified(); !verified || st.Start.Tree == "" {
		return ""
	}
	now := s.files(ctx, st)
	if now.Unverified != "" || now.Tree == st.Last.Tree {
		return now.Unverified
	}
	why = "files have changed since"
	// The answer stands without the files' names.
	_ = inRepository(ctx, st.Start.Top, func(_ *git.Clone, repo *git.Repo) error {
		changes, err := repo.Diff(ctx, st.Last.Tree, now.Tree)
		if len(changes) > 0 {
			why += ": " + s.oneLine(changes[0].Path)
		}
		if len(changes) > 1 {
			why += " and " + view.Count(len(changes)-1, "other")
		}
		return err
	})
	return why
}

// current returns a copy of a loop's state that knows whether the files have changed since its pass.
func (s *Session) current(ctx context.Context, st *journal.State) *journal.State {
	if st = st.Copy(); st.Status == journal.Running {
		st.Stale = s.stale(ctx, st)
	}
	return st
}
