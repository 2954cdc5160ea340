package git

import (
	"context"
	"slices"
)

// Snapshot stores the files of a person's working tree as `git add -A` would, and returns their tree. It only reads
// the folder, and leaves out repositories within it. The files of tracked, a tree or "", count even if git ignores
// them. It stores nothing if the other files hold over limit bytes.
func (r *Repo) Snapshot(ctx context.Context, dir, tracked string, skip func(path string) bool, limit int64) (tree string, err error) {
	if tracked == "" {
		if tracked, err = r.run(ctx, "mktree"); err != nil {
			return "", err
		}
	}
	x, err := r.newIndex(ctx, dir, View{Commit: tracked})
	if err != nil {
		return "", err
	}
	st, err := x.status(ctx)
	if err != nil {
		return "", err
	}
	if _, err := x.git.feed(ctx, terminated(st.gone), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return "", err
	}
	st.changed = slices.DeleteFunc(st.changed, skip)
	if err := x.checkSize(st.changed, limit); err != nil {
		return "", err
	}
	if _, _, err := x.add(ctx, st); err != nil {
		return "", err
	}
	// A partial clone may lack the files that have not changed.
	return x.git.run(ctx, "write-tree", "--missing-ok")
}

// IgnoresFolder reports whether git ignores the folder in which the clone was found.
func (c *Clone) IgnoresFolder(ctx context.Context) bool {
	_, err := c.run(ctx, "check-ignore", "--quiet", ".")
	return err == nil && c.Folder(ctx) != "."
}
