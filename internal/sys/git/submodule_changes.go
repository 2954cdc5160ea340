package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// follow checks that a submodule's new commit can be fetched, and then compares its files against that commit.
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
	for dir, e := range entries {
		if e.Mode != ModeSubmodule {
			continue
		}
		if x.inner[dir] == nil {
			// The folder was empty. It is no edit if git has checked the submodule out since.
			if names, _ := os.ReadDir(filepath.Join(x.dir, dir)); len(names) > 0 && x.modified(dir+"/.git").IsZero() {
				paths = append(paths, dir+"/"+names[0].Name())
			}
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
	slices.Sort(paths)
	return paths, nil
}

func withoutPaths(entries map[string]Entry, paths []string) map[string]Entry {
	for _, path := range paths {
		delete(entries, path)
	}
	return entries
}

var errNewSubmodule = errors.New("is a new submodule, which only a person can add")
