package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Apply returns tree with each change's path set to its new entry. The paths may
// be anyone's, so it is git that decides which of them can be stored.
func (r *Repo) Apply(ctx context.Context, tree string, changes []Change) (string, error) {
	if len(changes) == 0 {
		return tree, nil
	}
	var removals, additions strings.Builder
	for _, c := range changes {
		if c.New.Exists() {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", c.New.Mode, c.New.SHA, c.Path)
		} else {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", len(tree)), c.Path)
		}
	}
	return r.editIndex(ctx, tree, func(git runner) error {
		_, err := git.feed(ctx, removals.String()+additions.String(), "update-index", "-z", "--index-info")
		return err
	})
}

// A ConflictError is work that does not fit on another commit.
type ConflictError struct{ Detail string }

func (e *ConflictError) Error() string { return "the changes conflict: " + e.Detail }

// Replay returns the tree of onto with the changes between from and to merged
// in. It needs no history, so it also follows a branch that was rewritten.
func (r *Repo) Replay(ctx context.Context, from, to, onto string) (string, error) {
	// If no file has changed on both sides, none has to be read. Otherwise git refuses to write the tree.
	tree, err := r.editIndex(ctx, onto, func(git runner) error {
		_, err := git.run(ctx, "read-tree", "-m", "-i", "--aggressive", from, onto, to)
		return err
	})
	if err == nil {
		return tree, nil
	}
	patch, err := os.CreateTemp(r.dir, "patch")
	if err != nil {
		return "", err
	}
	defer func() { _, _ = patch.Close(), os.Remove(patch.Name()) }()
	if err := r.writePatch(ctx, patch, from, to, "--binary"); err != nil {
		return "", err
	}
	return r.editIndex(ctx, onto, func(git runner) error {
		if info, err := patch.Stat(); err != nil || info.Size() == 0 {
			return err
		}
		_, err := git.run(ctx, "apply", "--cached", "--3way", "--whitespace=nowarn", patch.Name())
		if failed, ok := errors.AsType[*Error](err); ok {
			// Git also tells of the files that did fit.
			lines := slices.DeleteFunc(strings.Split(failed.Stderr, "\n"), func(line string) bool {
				return !strings.HasPrefix(line, "U ") && !strings.HasPrefix(line, "error: ")
			})
			return &ConflictError{strings.TrimPrefix(strings.ReplaceAll("\n"+strings.Join(lines, "\n"), "\nU ", "\n"), "\n")}
		}
		return err
	})
}

// editIndex returns the tree that edit leaves in a scratch index of tree.
func (r *Repo) editIndex(ctx context.Context, tree string, edit func(runner) error) (string, error) {
	dir, err := os.MkdirTemp(r.dir, "index")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	git := r.with("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if _, err := git.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := edit(git); err != nil {
		return "", err
	}
	return git.run(ctx, "write-tree")
}
