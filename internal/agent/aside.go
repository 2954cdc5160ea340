package agent

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/looptick/looptick/internal/sys/treecopy"
)

// setAside moves the paths that exist out of the checkout at top. putBack, which is valid with an error too, moves
// them back, except where the agent has made something of the same name. No command may be running during either.
func setAside(top string, paths []string) (putBack func() error, err error) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(p string) bool { _, err := os.Lstat(p); return err != nil })
	if len(paths) == 0 {
		return func() error { return nil }, nil
	}
	store, err := os.MkdirTemp(filepath.Dir(top), "aside")
	if err != nil {
		return func() error { return nil }, err
	}
	putBack = func() error { return errors.Join(merge(store, top), treecopy.Remove(store)) }
	realTop, err := filepath.EvalSymlinks(top)
	if err != nil {
		return putBack, err
	}
	for _, p := range paths {
		// A link in the checkout must not lead us to move something outside it.
		dir, err := filepath.EvalSymlinks(filepath.Dir(p))
		if errors.Is(err, fs.ErrNotExist) {
			continue // The path was moved with its folder.
		}
		name, _ := filepath.Rel(realTop, filepath.Join(dir, filepath.Base(p)))
		if err != nil || !filepath.IsLocal(name) {
			return putBack, settingError(p + " leads out of the checkout, and the program would load it. Remove the link.")
		}
		to := filepath.Join(store, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), move(filepath.Join(realTop, name), to)); err != nil {
			return putBack, err
		}
	}
	return putBack, nil
}

// merge moves the entries of from that to lacks into to. It follows no link.
func merge(from, to string) error {
	entries, err := os.ReadDir(from)
	for _, e := range entries {
		source, target := filepath.Join(from, e.Name()), filepath.Join(to, e.Name())
		if there, missing := os.Lstat(target); missing != nil {
			err = errors.Join(err, move(source, target))
		} else if there.IsDir() && e.IsDir() {
			err = errors.Join(err, merge(source, target))
		}
	}
	return err
}

// move renames a path, even in a checkout that was made read-only.
func move(from, to string) error {
	for _, dir := range []struct{ before, after string }{{filepath.Dir(from), filepath.Dir(from)}, {filepath.Dir(to), filepath.Dir(to)}, {from, to}} {
		if info, err := os.Lstat(dir.before); err == nil && info.IsDir() && info.Mode()&0o200 == 0 {
			_ = os.Chmod(dir.before, info.Mode()|0o200) // If this fails, Rename reports it.
			defer func() { _ = os.Chmod(dir.after, info.Mode()) }()
		}
	}
	return os.Rename(from, to)
}
