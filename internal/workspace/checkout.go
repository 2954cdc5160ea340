package workspace

import (
	"context"
	"errors"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// Checkout gives a box a commit at the site's work path, with setup's result.
// If setup fails, it returns that result instead.
func (w *Workspace) Checkout(ctx context.Context, p Project, commit string, box *sandbox.Box) (*verdict.Result, error) {
	if w.Folder != nil {
		return nil, w.copyFolder(ctx, p.View(commit))
	}
	if len(p.Def.Setup) == 0 {
		return nil, w.Fresh(ctx, p.View(commit), box)
	}
	if failed, err := w.prepare(ctx, p, commit); failed != nil || err != nil {
		return failed, err
	}
	return nil, w.copyPrepared(ctx, p.View(commit), box)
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
	if len(p.Def.Setup) == 0 {
		return w.Fresh(ctx, view, box)
	}
	failed, err := w.prepare(ctx, p, commit)
	if failed != nil && commit != fallback {
		failed, err = w.prepare(ctx, p, fallback)
	}
	switch {
	case err != nil:
		return err
	case failed != nil:
		// Setup has passed on this commit before, so the cause lies outside it and may be temporary.
		return setupFault(failed, "")
	case w.prepared.revealing:
		return w.setUpAgain(ctx, p, view, box)
	default:
		return w.copyPrepared(ctx, view, box)
	}
}

// Fresh gives a box a new checkout and an empty HOME, so that nothing an earlier command did can sway the next.
func (w *Workspace) Fresh(ctx context.Context, view git.View, box *sandbox.Box) error {
	if err := errors.Join(box.Reset(), sandbox.Remove(w.Site.Work())); err != nil {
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
