package git

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// A Change is one path that differs between two trees.
type Change struct {
	Path     string
	Old, New Entry
}

// Diff lists the files that differ between two commits or trees, in git's order.
func (r *Repo) Diff(_ context.Context, from, to string) (changes []Change, err error) {
	was, wasErr := r.Browse(from)
	is, err := r.Browse(to)
	if err := errors.Join(wasErr, err); err != nil {
		return nil, err
	}
	file := func(e Entry) Entry {
		if e.Mode == modeFolder {
			return Entry{}
		}
		return e
	}
	err = r.compare(Change{"", was.top, is.top}, func(c Change) {
		if c.Old, c.New = file(c.Old), file(c.New); c.Old != c.New {
			changes = append(changes, c)
		}
	})
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, err
}

// compare tells of c and of every file and folder under it, where the two sides differ.
func (r *Repo) compare(c Change, differs func(Change)) error {
	if c.Old == c.New {
		return nil
	}
	differs(c)
	t := Tree{repo: r}
	before, wasErr := t.folder(c.Old)
	after, err := t.folder(c.New)
	err = errors.Join(wasErr, err)
	if c.Path != "" {
		c.Path += "/"
	}
	for name, e := range after {
		if e != before[name] {
			err = errors.Join(err, r.compare(Change{c.Path + name, before[name], e}, differs))
		}
	}
	for name, e := range before {
		if !after[name].Exists() {
			err = errors.Join(err, r.compare(Change{Path: c.Path + name, Old: e}, differs))
		}
	}
	return err
}

// List returns every file of a commit or tree, by path.
func (r *Repo) List(ctx context.Context, tree string) (map[string]Entry, error) {
	out, err := r.run(ctx, "ls-tree", "-r", "-z", tree)
	entries := map[string]Entry{}
	for _, line := range fields(out) {
		meta, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(meta) // mode, type, id
		entries[path] = Entry{f[0], f[2]}
	}
	return entries, err
}
