package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// An Index is a private index that finds what commands change in a checkout. It ignores the checkout's git directory,
// which the commands can modify.
type Index struct {
	git    runner
	repo   *Repo
	dir    string
	view   View
	before map[string]Entry
	// rewritten are the commit's files that differed from it before the commands ran.
	rewritten map[string]rewritten
	inner     map[string]*Index // of the submodules, by path
}

type rewritten struct {
	committed Entry
	at        time.Time
}

func (x *Index) modified(path string) time.Time {
	if info, err := os.Lstat(filepath.Join(x.dir, path)); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Index records a checkout's current state. Files that setup made, or that git's filters would convert, count as
// changes only if they are written again.
func (r *Repo) Index(ctx context.Context, dir string, v View) (*Index, error) {
	x, err := r.newIndex(ctx, dir, v)
	if err != nil {
		return nil, err
	}
	st, err := x.scan(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range st.changed {
		if e := st.indexed[path]; e.IsBlob() {
			x.rewritten[path] = rewritten{e, x.modified(path)}
		}
	}
	if x.before, _, err = x.add(ctx, st, "--info-only"); err != nil {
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
	// The index file is named after dir, so a new Index replaces the old one.
	file := filepath.Join(r.dir, fmt.Sprintf("index-%x", sha256.Sum256([]byte(dir))))
	git := r.withLFS(r.with("GIT_INDEX_FILE="+file, "GIT_WORK_TREE="+dir))
	git.dir = dir
	_, err := git.run(ctx, "read-tree", v.Commit)
	return &Index{git: git, repo: r, dir: dir, view: v, rewritten: map[string]rewritten{}, inner: map[string]*Index{}}, err
}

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
		// A file replaced by a pipe or a folder counts as deleted: git fails on a pipe, and may see a folder as a
		// submodule.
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

// add puts the changed files in the index. It returns the entries, and the files that git refuses.
func (x *Index) add(ctx context.Context, st status, flags ...string) (_ map[string]Entry, refused []string, err error) {
	if len(st.changed) == 0 {
		return st.indexed, nil, nil
	}
	add := func(paths ...string) error {
		_, err := x.git.feed(ctx, terminated(paths), slices.Concat([]string{"update-index", "--add", "--replace"}, flags, []string{"-z", "--stdin"})...)
		return err
	}
	// One file that git cannot convert must not cost all the others.
	if add(st.changed...) != nil {
		refused = slices.DeleteFunc(slices.Clone(st.changed), func(path string) bool { return add(path) == nil })
	}
	out, err := x.git.run(ctx, "ls-files", "-z", "--stage")
	entries := make(map[string]Entry, len(st.indexed))
	for _, line := range fields(out) {
		meta, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(meta) // MODE ID STAGE
		entries[path] = Entry{f[0], f[1]}
	}
	for _, path := range st.changed {
		if !entries[path].Exists() && !slices.Contains(refused, path) {
			refused = append(refused, path) // git ignored it because of its name
		}
	}
	return entries, refused, err
}
