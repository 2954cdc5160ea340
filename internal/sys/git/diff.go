package git

import (
	"context"
	"slices"
	"strings"
)

// A Change is one path that differs between two trees.
type Change struct {
	Path     string
	Old, New Entry
}

// Diff lists the files that differ between two commits or trees, in git's order.
func (r *Repo) Diff(ctx context.Context, from, to string) (changes []Change, err error) {
	if from == to {
		return nil, nil
	}
	out, err := r.run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--end-of-options", from, to)
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(fields(out), 2) {
		f := strings.Fields(pair[0][1:]) // :MODE MODE ID ID STATUS
		changes = append(changes, Change{pair[1], entry(f[0], f[2]), entry(f[1], f[3])})
	}
	return changes, nil
}

// List returns every file of a commit or tree, by path.
func (r *Repo) List(ctx context.Context, tree string) (map[string]Entry, error) {
	return r.list(ctx, tree)
}

func (r *Repo) list(ctx context.Context, tree string, paths ...string) (map[string]Entry, error) {
	out, err := r.run(ctx, append([]string{"ls-tree", "-r", "-z", tree, "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	entries := map[string]Entry{}
	for _, line := range fields(out) {
		meta, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(meta) // MODE TYPE ID
		entries[path] = Entry{f[0], f[2]}
	}
	return entries, nil
}
