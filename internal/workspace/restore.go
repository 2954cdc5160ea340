package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// clear takes the checkout and HOME from whichever box has them, and resets box.
func (w *Workspace) clear(p Project, box *sandbox.Box) error {
	// The caches go aside, so that what is untouched in them need not be copied again.
	_, err := w.gatherCaches(w.lastProject)
	if err = errors.Join(err, box.Reset()); err == nil {
		box.UseSiteHome()
	}
	w.lastProject, w.fromTrusted = p, true
	return err
}

// resetCheckout gives a box a new checkout and an empty HOME, at the paths that they have after setup.
func (w *Workspace) resetCheckout(ctx context.Context, p Project, view git.View, box *sandbox.Box) error {
	if err := w.clear(p, box); err != nil {
		return err
	}
	if err := errors.Join(treecopy.Remove(box.Home()), os.Mkdir(box.Home(), 0o700), box.Own(box.Home())); err != nil {
		return err
	}
	return w.newCheckout(ctx, view, box)
}

func (w *Workspace) withoutSetup(ctx context.Context, p Project, view git.View, box *sandbox.Box) error {
	s := w.trustedSnapshot(ctx, p) // Loading it replaces the checkout.
	if err := w.resetCheckout(ctx, p, view, box); err != nil {
		return err
	}
	return w.restoreCaches(s, box)
}

// restoreCaches gives a box the caches of a snapshot, which may be nil, and no others.
func (w *Workspace) restoreCaches(s *snapshot, box *sandbox.Box) error {
	if s == nil || !s.has(cachesTree) {
		return treecopy.Remove(w.gathered())
	}
	if err := w.restoreTree(s, cachesTree, box); err != nil {
		return err
	}
	return w.placeCaches(box)
}

func (w *Workspace) restoreTree(s *snapshot, tree string, box *sandbox.Box) error {
	err := s.restore(tree, w.placeOf(tree, box), box.User())
	if err != nil && s == w.trusted {
		return cacheError{err}
	} else if err != nil {
		return fmt.Errorf("copying a checkout: %w", err)
	}
	return nil
}

// restore gives a box a snapshot, with the checkout switched to a view.
func (w *Workspace) restore(ctx context.Context, p Project, s *snapshot, view git.View, box *sandbox.Box) error {
	if err := w.clear(p, box); err != nil {
		return err
	}
	for _, tree := range setupTrees {
		if err := w.restoreTree(s, tree, box); err != nil {
			return err
		}
	}
	w.fromTrusted = s == w.trusted
	trusted, err := w.trustedCommit(ctx, p)
	if err == nil && w.fromTrusted && view.Commit == trusted && s.Commit != trusted {
		err = w.moveTrusted(ctx, p, view, box)
	}
	if err == nil {
		// This is needed after moveTrusted too, since keeping a checkout empties its .git.
		_, err = w.switchTo(ctx, s.Commit, view, box)
	}
	if err != nil {
		return err
	}
	return w.restoreCaches(s, box)
}

// switchTo moves the checkout from a commit to a view, and returns what that has changed.
func (w *Workspace) switchTo(ctx context.Context, from string, view git.View, box *sandbox.Box) ([]git.Change, error) {
	changes, err := w.Repo.Switch(ctx, w.Site.Work(), from, view)
	if err != nil {
		return nil, w.checkoutFault(ctx, err)
	}
	err = box.Own(filepath.Join(w.Site.Work(), ".git"))
	for _, c := range changes {
		err = errors.Join(err, ownNew(box, w.Site.Work(), c.Path))
	}
	return changes, err
}
