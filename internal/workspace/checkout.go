package workspace

import (
	"context"
	"errors"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// Checkout gives a box a commit at the site's work path, with setup's result.
// If setup fails, it returns that result instead.
func (w *Workspace) Checkout(ctx context.Context, p Project, commit string, box *sandbox.Box) (*verdict.Result, error) {
	if w.Folder != nil {
		return nil, w.copyFolder(ctx, p.View(commit))
	}
	var failed *verdict.Result
	err := w.checkout(ctx, p, p.View(commit), box, func() error {
		s, result, err := w.prepare(ctx, p, commit)
		if failed = result; failed != nil || err != nil {
			return err
		}
		return w.restore(ctx, p, s, p.View(commit), box)
	})
	return failed, err
}

// CheckoutVisible gives a box a view of commit that lacks the hidden files, with setup's result.
// If commit holds edits that are half done and break setup, setup runs on fallback.
func (w *Workspace) CheckoutVisible(ctx context.Context, p Project, view git.View, commit, fallback string, box *sandbox.Box) error {
	if w.Copies != nil && len(p.Def.Hide) > 0 {
		places, err := w.Copies(ctx, p.Def.Hide.Match)
		if err != nil {
			return err
		}
		w.Site.Hide(places)
	}
	return w.checkout(ctx, p, view, box, func() error {
		s, failed, err := w.prepare(ctx, p, commit)
		if failed != nil && commit != fallback {
			s, failed, err = w.prepare(ctx, p, fallback)
		}
		switch {
		case err != nil:
			return err
		case failed != nil:
			// Setup has passed on this commit before, so the cause lies outside it and may be temporary.
			return setupFault(failed, "")
		case s.revealing:
			return w.setUpAgain(ctx, p, view, box)
		default:
			return w.restore(ctx, p, s, view, box)
		}
	})
}

// checkout gives a box a view, by fromSnapshot if the project keeps a checkout. If the trusted snapshot is damaged it
// starts that over, and if that fails too, as on a full disk, it does without.
func (w *Workspace) checkout(ctx context.Context, p Project, view git.View, box *sandbox.Box, fromSnapshot func() error) error {
	keeps, err := w.keepsCheckout(ctx, p)
	if err != nil {
		return err
	}
	checkout := fromSnapshot
	if !keeps {
		checkout = func() error { return w.withoutSetup(ctx, p, view, box) }
	}
	err = checkout()
	if bad, ok := errors.AsType[cacheError](err); ok {
		w.Note("note: the cache is started over: " + w.Clean(bad.Error()))
		if err = w.discardTrusted(); err != nil {
			err = cacheError{err}
		} else {
			err = checkout()
		}
	}
	if bad, ok := errors.AsType[cacheError](err); ok {
		w.giveUpCache(bad)
		return checkout()
	}
	return err
}

// largeTree is how many files a commit has, above which a kept checkout is quicker than a new one.
const largeTree = 2000

// keepsCheckout reports whether a project's checkouts come from a snapshot.
func (w *Workspace) keepsCheckout(ctx context.Context, p Project) (bool, error) {
	if len(p.Def.Setup) > 0 || len(p.Def.Hide) > 0 {
		return len(p.Def.Setup) > 0, nil
	}
	if w.countedOn != p.Base {
		files, err := w.Repo.List(ctx, p.Base)
		if err != nil {
			return false, w.checkoutFault(ctx, err)
		}
		w.countedOn, w.files = p.Base, len(files)
	}
	return w.files > largeTree, nil
}

// Fresh gives a box a new checkout and an empty HOME, so that nothing an earlier command did can sway the next.
func (w *Workspace) Fresh(ctx context.Context, view git.View, box *sandbox.Box) error {
	if err := box.Reset(); err != nil {
		return err
	}
	return w.newCheckout(ctx, view, box)
}

func (w *Workspace) newCheckout(ctx context.Context, view git.View, box *sandbox.Box) error {
	if err := treecopy.Remove(w.Site.Work()); err != nil {
		return err
	}
	if err := w.Repo.Checkout(ctx, w.Site.Work(), view); err != nil {
		return w.checkoutFault(ctx, err)
	}
	return box.Own(w.Site.Work())
}

// checkoutFault turns the error of a checkout into a fault, which is permanent if waiting cannot fix it.
func (w *Workspace) checkoutFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	permanent := errors.Is(err, git.ErrDenied) || errors.Is(err, git.ErrIncomplete)
	return verdict.Fault{Permanent: permanent, Message: w.Clean("The repository cannot be checked out: " + err.Error())}
}
