package engine

import (
	"context"
	"errors"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// viewOf returns the view of one of a run's commits, with nothing hidden.
func viewOf(s loop.State, commit string) git.View {
	return git.View{Start: s.Base.SHA, Commit: commit, Branch: s.Origin.Target}
}

// checkout gives a box a commit at the site's work path, with setup's result.
// If setup fails, it returns that result instead.
func (b *Bench) checkout(ctx context.Context, s loop.State, commit string, box *sandbox.Box) (*verdict.Result, error) {
	if len(s.Def.Setup) == 0 {
		return nil, b.fresh(ctx, viewOf(s, commit), box)
	}
	if failed, err := b.prepare(ctx, s, commit); failed != nil || err != nil {
		return failed, err
	}
	return nil, b.copyPrepared(ctx, viewOf(s, commit), box)
}

// fresh gives a box a new checkout and an empty HOME, so that nothing an earlier command did can sway the next.
func (b *Bench) fresh(ctx context.Context, view git.View, box *sandbox.Box) error {
	if err := errors.Join(box.Reset(), sandbox.Remove(b.Site.Work())); err != nil {
		return err
	}
	if err := b.Repo.Checkout(ctx, b.Site.Work(), view); err != nil {
		return b.checkoutFault(ctx, err)
	}
	return box.Own(b.Site.Work())
}

// checkoutFault turns the error of a checkout into a fault, which is permanent if waiting cannot mend it.
func (b *Bench) checkoutFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	permanent := errors.Is(err, git.ErrDenied) || errors.Is(err, git.ErrIncomplete)
	return faultError{verdict.Fault{Permanent: permanent, Message: b.clean("The repository cannot be checked out: " + err.Error())}}
}
