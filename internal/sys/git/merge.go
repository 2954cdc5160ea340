package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// asStored overrides the repository's attributes, so that files are merged as they are stored.
const asStored = "* -text -filter -ident -working-tree-encoding !merge\n"

// Replay returns the tree of onto with the changes between from and to merged
// in. It needs no history, so it also follows a branch that was rewritten.
func (r *Repo) Replay(ctx context.Context, from, to, onto string) (string, error) {
	return r.merge(ctx, []string{from}, onto, to)
}

// Merge returns the tree that `git merge` would make of two commits, or a ConflictError.
// Their history must be here, as far back as where they meet.
func (r *Repo) Merge(ctx context.Context, ours, theirs string) (string, error) {
	bases, err := r.run(ctx, "merge-base", "--all", ours, theirs)
	if err != nil {
		return "", err
	}
	return r.merge(ctx, strings.Fields(bases), ours, theirs)
}

func (r *Repo) merge(ctx context.Context, bases []string, ours, theirs string) (string, error) {
	dir, err := os.MkdirTemp(r.dir, "merge")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// Before 2.38 git merges only in a work tree. That may start empty, and gets only the files that change.
	gitDir, work := filepath.Join(dir, "git"), filepath.Join(dir, "work")
	files := map[string]string{"HEAD": "ref: refs/heads/unborn\n", "config": r.config, "info/attributes": asStored}
	if err := errors.Join(writeFiles(gitDir, files), os.Mkdir(filepath.Join(gitDir, "refs"), 0o755), os.Mkdir(work, 0o755)); err != nil {
		return "", err
	}
	git := r.with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+work, "GIT_SHALLOW_FILE="+filepath.Join(r.dir, "shallow"),
		"GITHEAD_"+ours+"=ours", "GITHEAD_"+theirs+"=theirs")
	git.dir = work
	if _, err := git.run(ctx, "read-tree", ours); err != nil {
		return "", err
	}
	out, err := git.run(ctx, slices.Concat([]string{"merge-recursive"}, bases, []string{"--", ours, theirs})...)
	if err == nil {
		return git.run(ctx, "write-tree")
	}
	conflicts := slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool { return !strings.HasPrefix(line, "CONFLICT ") })
	if _, failed := errors.AsType[*Error](err); failed && len(conflicts) > 0 {
		return "", conflictIn(ctx, git, strings.Join(conflicts, "\n"))
	}
	return "", err
}
