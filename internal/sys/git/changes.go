package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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
	x.makeReadable()
	again := map[string]Entry{}
	for path, r := range x.rewritten {
		if !x.modified(path).Equal(r.at) {
			again[path], x.before[path] = r.committed, r.committed
		}
	}
	after, refused, err := x.store(ctx, again, limit)
	if err == nil && slices.ContainsFunc(differences(x.before, after), func(c Change) bool { return filepath.Base(c.Path) == ".gitattributes" }) {
		// New attributes also apply to untouched files, which every clone would otherwise show as modified.
		after, refused, err = x.store(ctx, after, limit)
	}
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
	for _, path := range refused {
		leftOut = append(leftOut, LeftOut{path, "cannot be stored by git, for its name or its attributes"})
	}
	edited, err := x.editedSubmodules(ctx, after)
	for _, path := range edited {
		leftOut = append(leftOut, LeftOut{path, "is inside a submodule, whose files belong to another repository"})
	}
	return changes, leftOut, err
}

// store stages the changed files. It first resets the entries in again, so that git compares those files by content.
func (x *Index) store(ctx context.Context, again map[string]Entry, limit int64) (after map[string]Entry, refused []string, err error) {
	var entries []string
	for path, e := range again {
		entries = append(entries, e.Mode+" "+e.SHA+"\t"+path)
	}
	if len(entries) > 0 {
		if _, err := x.git.feed(ctx, terminated(entries), "update-index", "-z", "--index-info"); err != nil {
			return nil, nil, err
		}
	}
	st, err := x.scan(ctx)
	if err == nil {
		err = x.checkSize(st.changed, limit)
	}
	if err != nil {
		return nil, nil, err
	}
	return x.add(ctx, st)
}

// makeReadable restores read permissions that a command removed, or git would miss changes. Root needs none.
func (x *Index) makeReadable() {
	if os.Geteuid() == 0 {
		return
	}
	_ = filepath.WalkDir(x.dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() && !d.Type().IsRegular() {
			return nil //nolint:nilerr // git tells of what still cannot be read
		}
		needed := map[bool]fs.FileMode{false: 0o400, true: 0o500}[d.IsDir()]
		if info, err := d.Info(); err == nil && info.Mode()&needed != needed {
			_ = os.Chmod(path, info.Mode()|needed)
		}
		return nil
	})
}

func (x *Index) checkSize(paths []string, limit int64) error {
	var total, most int64
	var largest string
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(x.dir, path))
		if err != nil {
			return err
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
