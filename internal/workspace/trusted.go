package workspace

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// The trusted snapshot holds only what commands made on a trusted commit, so it alone outlasts a tick. Any commit may use it.

// usesCache reports whether a project has a trusted snapshot. A cache could show the agent a hidden file.
func (w *Workspace) usesCache(p Project) bool {
	return w.Folder == nil && !p.Def.NoCache && len(p.Def.Hide) == 0 && !w.cacheFailed
}

// trustedCommit returns the newest commit of the default branch, or of the person's HEAD, that a project builds on, or "".
func (w *Workspace) trustedCommit(ctx context.Context, p Project) (string, error) {
	if !w.usesCache(p) {
		return "", nil
	}
	if p.Branch != "" && w.DefaultBranch != nil {
		if branch, err := w.DefaultBranch(ctx); branch != p.Branch || err != nil {
			return "", err
		}
	}
	lineage, err := w.findLineage(ctx, p)
	return lineage.Trusted, err
}

// ToWarm returns the trusted commit if the checks should run there before they do on commit, so that later ticks
// find the cache filled. It returns each at most once.
func (w *Workspace) ToWarm(ctx context.Context, p Project, commit string) (string, error) {
	if !w.usesCache(p) || w.Cache == nil || !w.Cache.Writable() {
		return "", nil
	}
	trusted, err := w.trustedCommit(ctx, p)
	s := w.trustedSnapshot(ctx, p)
	if trusted == "" || trusted == commit || err != nil || s == nil || s.Checked == trusted {
		return "", err
	}
	if s.Checked != "" {
		if len(p.Def.Setup) == 0 || !s.outlastsTick() || s.Inputs.All {
			return "", nil
		}
		for _, c := range []string{commit, trusted} {
			if served, err := w.serves(ctx, s, c); served || err != nil {
				return "", err
			}
		}
	}
	w.markChecked(trusted)
	return trusted, nil
}

func (w *Workspace) markChecked(commit string) {
	w.renewed = w.renewed || w.trusted.Checked == ""
	w.trusted.Checked = commit
}

// KeepCaches keeps the toolchains' caches as the checks have left them, if those ran on a trusted commit and nothing
// else has run in the checkout. The hosts that they reached go along, since with a warm cache they show none.
func (w *Workspace) KeepCaches(ctx context.Context, p Project, commit string, fence Fence, began time.Time) error {
	if !w.usesCache(p) || w.Cache == nil && len(w.presentCaches(p)) == 0 {
		return nil
	}
	trusted, err := w.trustedCommit(ctx, p)
	s := w.trustedSnapshot(ctx, p)
	if commit != trusted || s == nil || err != nil || !w.fromTrusted {
		return err
	}
	// Go's cache holds what tests have printed.
	if w.markChecked(commit); hasQuietCheck(p) {
		return nil
	}
	box, err := w.Site.Box(CheckBox)
	if err != nil {
		return err
	}
	s.Hosts = s.Hosts.Plus(*fence.reached)
	if err := w.keepCaches(p, s, began); err != nil {
		w.giveUpCache(err)
	}
	return w.placeCaches(box)
}

func hasQuietCheck(p Project) bool {
	return slices.ContainsFunc(p.Def.Verify, func(c spec.Check) bool { return c.Quiet })
}

// keepCaches gathers the caches, and copies them into a snapshot. checked is when any checks began.
func (w *Workspace) keepCaches(p Project, s *snapshot, checked time.Time) error {
	if n, err := w.gatherCaches(p); n == 0 || err != nil {
		return err
	}
	if err := errors.Join(w.expireTests(), w.dropInstalled(checked)); err != nil {
		return err
	}
	return s.keep(cachesTree, w.gathered(), w.inspector(p, s))
}

// moveTrusted moves the trusted snapshot's checkout, which has just been restored, to a trusted commit. What is built there
// next is then newer than the snapshot's files, as tools that compare times need.
func (w *Workspace) moveTrusted(ctx context.Context, p Project, view git.View, box *sandbox.Box) error {
	s := w.trusted
	changes, err := w.switchTo(ctx, s.Commit, view, box)
	if err != nil {
		return err
	}
	s.Inputs.follow(changes)
	s.Commit = view.Commit
	if err := w.keepCheckout(s, w.inspector(p, s)); err != nil {
		return cacheError{err}
	}
	return nil
}

// A cacheError is a failure of the trusted snapshot, which the work can do without.
type cacheError struct{ error }

// discardTrusted starts the trusted snapshot over.
func (w *Workspace) discardTrusted() error {
	dir := w.trusted.dir
	w.trusted = newSnapshot(dir)
	return errors.Join(treecopy.Remove(dir), os.Mkdir(dir, 0o700))
}

// giveUpCache does without the trusted snapshot from now on.
func (w *Workspace) giveUpCache(cause error) {
	w.Note("note: nothing is cached: " + w.Clean(cause.Error()))
	if w.cacheFailed = true; w.trusted != nil {
		_ = w.discardTrusted() // What is left has no manifest, and so is never used.
	}
	w.trusted = nil
}
