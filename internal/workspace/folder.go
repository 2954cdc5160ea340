package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// A Folder is a person's working tree, which takes the place of setup's result. Each checkout is a copy of it, and so
// has the ignored files that the checks need.
type Folder struct {
	Dir string
	// Commit has the folder's files as they are now.
	Commit string
	// Runner takes the place of the sandbox, as the checks must run as they do in the folder itself.
	Runner Runner
}

// copyFolder makes the checkout a copy of the person's folder, switched to a view.
func (w *Workspace) copyFolder(ctx context.Context, view git.View) error {
	from, work := w.Folder, w.Site.Work()
	entries, err := os.ReadDir(from.Dir)
	err = errors.Join(err, treecopy.Remove(work), os.Mkdir(work, 0o755))
	for _, e := range entries {
		if err == nil && e.Name() != ".git" {
			err = treecopy.Copy(filepath.Join(from.Dir, e.Name()), filepath.Join(work, e.Name()))
		}
	}
	if err != nil {
		return err
	}
	changes, err := w.Repo.Switch(ctx, work, from.Commit, view)
	if err != nil {
		return w.checkoutFault(ctx, err)
	}
	for _, c := range changes {
		// Python would take the folder's cache for that of a file of the same size, written in the same second.
		if theirs, statErr := os.Lstat(filepath.Join(from.Dir, c.Path)); statErr == nil {
			if ours, statErr := os.Lstat(filepath.Join(work, c.Path)); statErr == nil && ours.Mode().IsRegular() && ours.ModTime().Unix() == theirs.ModTime().Unix() {
				err = errors.Join(err, os.Chtimes(filepath.Join(work, c.Path), time.Time{}, ours.ModTime().Add(time.Second)))
			}
		}
	}
	return err
}
