package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// An Entry is what a tree has at a path. The zero Entry is nothing.
type Entry struct {
	Mode string
	SHA  string
}

// The modes that git stores.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// Exists reports whether there is something at the path.
func (e Entry) Exists() bool { return e.Mode != "" }

// IsBlob reports whether the entry is a file or a link.
func (e Entry) IsBlob() bool { return e.Exists() && e.Mode != ModeSubmodule }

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

// A Stat counts the lines that changed in one file.
type Stat struct {
	Path           string
	Added, Removed int
}

// Stats counts the changed lines of each file.
func (r *Repo) Stats(ctx context.Context, from, to string) ([]Stat, error) {
	out, err := r.run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--numstat", from, to)
	var stats []Stat
	for _, line := range fields(out) {
		if f := strings.SplitN(line, "\t", 3); len(f) == 3 {
			// A binary file has "-" for both counts.
			added, _ := strconv.Atoi(f[0])
			removed, _ := strconv.Atoi(f[1])
			stats = append(stats, Stat{f[2], added, removed})
		}
	}
	return stats, err
}

// Patch returns the first limit bytes of the diff, as `git apply` reads it, and
// whether that is all of it. from and to are ids.
func (r *Repo) Patch(ctx context.Context, from, to string, limit int) (text string, whole bool, err error) {
	// An attempt's patch is asked for again when it is stored.
	if p := r.lastPatch.Load(); p != nil && p.from == from && p.to == to && p.limit == limit {
		return p.text, p.whole, nil
	}
	w := &headWriter{room: limit}
	if err = r.writePatch(ctx, w, from, to); err == nil {
		r.lastPatch.Store(&patch{from, to, limit, w.head.String(), w.room >= 0})
	}
	return w.head.String(), w.room >= 0, err
}

type patch struct {
	from, to string
	limit    int
	text     string
	whole    bool
}

func (r *Repo) writePatch(ctx context.Context, w io.Writer, from, to string) error {
	return r.stream(ctx, nil, w, "diff-tree", "-r", "-p", "--binary", "--no-renames", from, to)
}

type headWriter struct {
	head strings.Builder
	room int
}

func (w *headWriter) Write(p []byte) (int, error) {
	w.head.Write(p[:max(0, min(len(p), w.room))])
	w.room -= len(p)
	return len(p), nil
}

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
	return r.editIndex(ctx, readTree(ctx, tree), func(git runner) error {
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
	patch, err := os.CreateTemp(r.dir, "patch")
	if err != nil {
		return "", err
	}
	defer func() { _, _ = patch.Close(), os.Remove(patch.Name()) }()
	if err := r.writePatch(ctx, patch, from, to); err != nil {
		return "", err
	}
	return r.editIndex(ctx, readTree(ctx, onto), func(git runner) error {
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
