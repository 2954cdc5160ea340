package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Apply returns tree with the changes applied. The paths are untrusted, so git decides which can be stored.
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
