package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Index is our own index of a checkout, by which git finds what commands change
// there. The checkout's git directory plays no part, so it does not matter what was
// committed or configured in it.
type Index struct {
	git    runner
	repo   *Repo
	dir    string
	view   View
	before map[string]Entry
	inner  map[string]*Index // of the submodules, by path
}

// Index notes how a checkout stands. What setup has made there, and files that git
// would convert anew although nobody has touched them, do not count as changes later.
func (r *Repo) Index(ctx context.Context, dir string, v View) (*Index, error) {
	x, err := r.newIndex(ctx, dir, v)
	if err != nil {
		return nil, err
	}
	st, err := x.scan(ctx)
	if err != nil {
		return nil, err
	}
	if x.before, err = x.add(ctx, st, "--info-only"); err != nil {
		return nil, err
	}
	inner, err := r.nestedIn(ctx, v, st.indexed)
	for _, n := range inner {
		if info, statErr := os.Lstat(filepath.Join(dir, n.path)); err == nil && statErr == nil && info.IsDir() {
			x.inner[n.path], err = n.repo.Index(ctx, filepath.Join(dir, n.path), n.view)
		}
	}
	return x, err
}

func (r *Repo) newIndex(ctx context.Context, dir string, v View) (*Index, error) {
	// A folder's next index replaces its last.
	file := filepath.Join(r.dir, fmt.Sprintf("index-%x", sha256.Sum256([]byte(dir))))
	git := r.withLFS(r.with("GIT_INDEX_FILE="+file, "GIT_WORK_TREE="+dir))
	git.dir = dir
	_, err := git.run(ctx, "read-tree", v.Commit)
	return &Index{git: git, repo: r, dir: dir, view: v, inner: map[string]*Index{}}, err
}

// A status is how a working tree differs from its index.
type status struct {
	indexed map[string]Entry
	changed []string // modified or new, and not ignored
	gone    []string
	// repositories are the new folders that hold a repository.
	repositories []string
}

// status never enters a submodule, where git would obey the configuration that it finds.
func (x *Index) status(ctx context.Context) (st status, err error) {
	out, err := x.git.run(ctx, "status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
	if err != nil {
		return st, err
	}
	st.indexed = map[string]Entry{}
	for _, line := range fields(out) {
		if path, isNew := strings.CutPrefix(line, "? "); isNew && strings.HasSuffix(path, "/") {
			st.repositories = append(st.repositories, strings.TrimSuffix(path, "/"))
			continue
		} else if isNew {
			st.changed = append(st.changed, path)
			continue
		}
		// HEAD is unborn, so each entry of the index is listed: 1 XY SUB mH mI mW hH hI PATH.
		f := strings.SplitN(line, " ", 9)
		path, state := f[8], f[1][1]
		st.indexed[path] = Entry{f[4], f[7]}
		if state == '.' {
			continue
		}
		// In a file's place, git would stop at a pipe and take a repository for a submodule.
		info, err := os.Lstat(filepath.Join(x.dir, path))
		if state == 'D' || err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 && f[4] != ModeSubmodule {
			st.gone = append(st.gone, path)
		} else {
			st.changed = append(st.changed, path)
		}
	}
	return st, nil
}

// scan takes the files that are gone out of the index, and returns the status then. A new
// repository that .gitmodules does not list becomes a plain folder, or git would leave its files out.
func (x *Index) scan(ctx context.Context) (status, error) {
	for {
		st, err := x.status(ctx)
		if err != nil {
			return st, err
		}
		again := false
		for _, path := range st.repositories {
			if _, listed := submoduleAt(x.submodules(ctx), path); listed {
				st.changed = append(st.changed, path)
			} else if err := os.RemoveAll(filepath.Join(x.dir, path, ".git")); err != nil {
				return st, err
			} else {
				again = true
			}
		}
		for path := range x.inner {
			// A submodule that has lost both its repository and its entry is now plain files.
			if _, err := os.Lstat(filepath.Join(x.dir, path, ".git")); err != nil && st.indexed[path].Mode == ModeSubmodule {
				if _, listed := submoduleAt(x.submodules(ctx), path); !listed {
					st.gone = append(st.gone, path)
				}
			}
		}
		if len(st.gone) == 0 && !again {
			return st, nil
		}
		if _, err := x.git.feed(ctx, terminated(st.gone), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return st, err
		}
	}
}

// submodules reads the checkout's .gitmodules. One that git cannot read lists none.
func (x *Index) submodules(ctx context.Context) []submodule {
	file := filepath.Join(x.dir, gitmodules)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	all, _ := x.repo.readSubmodules(ctx, "--file="+file)
	return all
}

// add puts the changed files in the index, and returns its entries.
func (x *Index) add(ctx context.Context, st status, flags ...string) (map[string]Entry, error) {
	if len(st.changed) == 0 {
		return st.indexed, nil
	}
	args := slices.Concat([]string{"update-index", "--add", "--replace"}, flags, []string{"-z", "--stdin"})
	if _, err := x.git.feed(ctx, terminated(st.changed), args...); err != nil {
		return nil, err
	}
	out, err := x.git.run(ctx, "ls-files", "-z", "--stage")
	entries := make(map[string]Entry, len(st.indexed))
	for _, line := range fields(out) {
		meta, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(meta) // MODE ID STAGE
		entries[path] = Entry{f[0], f[1]}
	}
	return entries, err
}

// A TooLargeError is a change that was not stored, because its files hold too many bytes.
type TooLargeError struct {
	Largest string
}

func (e *TooLargeError) Error() string { return e.Largest + " makes the change too large" }

// A LeftOut is a change that no commit of this repository can hold.
type LeftOut struct{ Path, Why string }

// Changes stores what has changed since Index, as `git add -A` would, and returns it.
// If the changed files hold over limit bytes, it stores nothing.
func (x *Index) Changes(ctx context.Context, limit int64) (changes []Change, leftOut []LeftOut, err error) {
	st, err := x.scan(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := x.weigh(st.changed, limit); err != nil {
		return nil, nil, err
	}
	after, err := x.add(ctx, st)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range differences(x.before, after) {
		if c.New.Mode != ModeSubmodule {
			changes = append(changes, c)
		} else if err := x.follow(ctx, c); err != nil {
			leftOut = append(leftOut, LeftOut{c.Path, err.Error()})
		} else {
			changes = append(changes, c)
		}
	}
	for _, path := range st.changed {
		if !after[path].Exists() {
			leftOut = append(leftOut, LeftOut{path, "has a name that git refuses to store"})
		}
	}
	edited, err := x.editedSubmodules(ctx, after)
	for _, path := range edited {
		leftOut = append(leftOut, LeftOut{path, "is inside a submodule, whose files belong to another repository"})
	}
	return changes, leftOut, err
}

func (x *Index) weigh(paths []string, limit int64) error {
	var total, most int64
	var largest string
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(x.dir, path))
		if err != nil {
			return err
		}
		// The file is ours if we are not root, and git would stop at one that it cannot read.
		if info.Mode().IsRegular() && info.Mode()&0o400 == 0 {
			_ = os.Chmod(filepath.Join(x.dir, path), info.Mode()|0o400)
		}
		if total += info.Size(); info.Size() > most {
			most, largest = info.Size(), path
		}
	}
	if total > limit {
		return &TooLargeError{largest}
	}
	return nil
}

func differences(before, after map[string]Entry) (changes []Change) {
	for path, e := range after {
		if e != before[path] {
			changes = append(changes, Change{path, before[path], e})
		}
	}
	for path, e := range before {
		if !after[path].Exists() {
			changes = append(changes, Change{Path: path, Old: e})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// follow makes sure that others could check a submodule out at its new commit, and
// from then on looks for edits against that commit.
func (x *Index) follow(ctx context.Context, c Change) error {
	atStart, err := x.repo.submodulesOf(ctx, x.view.Start)
	if err != nil {
		return err
	}
	m, trusted := trustedAt(atStart, x.submodules(ctx), c.Path)
	if !trusted {
		return errNewSubmodule
	}
	n, err := x.repo.fetchSubmodule(ctx, x.view, m, c.Path, c.New.SHA)
	if err != nil {
		return fmt.Errorf("is a submodule at the commit %.12s, which cannot be fetched from its address", c.New.SHA)
	}
	moved, err := n.repo.newIndex(ctx, filepath.Join(x.dir, c.Path), n.view)
	if err != nil {
		return err
	}
	if old := x.inner[c.Path]; old != nil {
		moved.inner = old.inner
	}
	x.inner[c.Path] = moved
	return nil
}

// editedSubmodules lists the paths that have changed inside the submodules among entries.
func (x *Index) editedSubmodules(ctx context.Context, entries map[string]Entry) (paths []string, err error) {
	for _, dir := range slices.Sorted(maps.Keys(x.inner)) {
		if entries[dir].Mode != ModeSubmodule {
			continue
		}
		st, err := x.inner[dir].status(ctx)
		if err != nil {
			return nil, err
		}
		deeper, err := x.inner[dir].editedSubmodules(ctx, withoutPaths(st.indexed, st.gone))
		if err != nil {
			return nil, err
		}
		for _, path := range slices.Concat(st.changed, st.gone, st.repositories, deeper) {
			paths = append(paths, dir+"/"+path)
		}
	}
	return paths, nil
}

func withoutPaths(entries map[string]Entry, paths []string) map[string]Entry {
	for _, path := range paths {
		delete(entries, path)
	}
	return entries
}

// terminated joins paths as the input of a command's -z --stdin.
func terminated(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return strings.Join(paths, "\x00") + "\x00"
}
