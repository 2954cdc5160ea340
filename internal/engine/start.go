package engine

import (
	"cmp"
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// A start is what the agent begins an attempt from.
type start struct {
	commit verdict.Commit // the work so far
	edited verdict.Commit // the same, with the edits of a call that was interrupted
	view   git.View       // of its checkout, which lacks what is hidden
}

// startingPoint returns the commit that the next attempt builds on. Changes to
// the tests that the checks leaned on are not built upon, or a later honest fix
// would carry them into the result.
func (b *Bench) startingPoint(ctx context.Context, s loop.State) (verdict.Commit, error) {
	g, err := b.guardOf(ctx, s)
	if err != nil || !s.BestVerdict().FailsOnlyOriginalTests() {
		return s.Head(), err
	}
	found, err := g.Inspect(ctx, s.Head().SHA)
	if err != nil {
		return s.Head(), err
	}
	return g.Restore(ctx, found, found.Resets)
}

// agentCheckout makes the agent's checkout.
func (b *Bench) agentCheckout(ctx context.Context, s loop.State, box *sandbox.Box) (from start, err error) {
	g, err := b.guardOf(ctx, s)
	if err != nil {
		return from, err
	}
	if from.commit, err = b.startingPoint(ctx, s); err != nil {
		return from, err
	}
	from.edited = cmp.Or(s.Unfinished, from.commit)
	if from.view, err = g.Visible(ctx, viewOf(s, from.edited.SHA)); err != nil {
		return from, err
	}
	if err := b.conceal(ctx, s.Def.Hide); err != nil {
		return from, err
	}
	if len(s.Def.Setup) == 0 {
		return from, b.fresh(ctx, from.view, box)
	}
	failed, err := b.prepare(ctx, s, from.edited.SHA)
	if failed != nil && from.edited != from.commit {
		// Edits that are half done may well break setup.
		failed, err = b.prepare(ctx, s, from.commit.SHA)
	}
	if err != nil {
		return from, err
	} else if failed != nil {
		// It has worked on this commit before, so the cause is outside, and may pass.
		return from, setupFault(failed, "")
	}
	if b.prepared.revealing {
		return from, b.setUpAgain(ctx, s, from.view, box)
	}
	return from, b.copyPrepared(ctx, from.view, box)
}

// conceal keeps the person's own copies of hidden files out of reach too.
func (b *Bench) conceal(ctx context.Context, hide spec.Globs) error {
	if b.Copies == nil || len(hide) == 0 {
		return nil
	}
	places, err := b.Copies(ctx, hide.Match)
	b.Site.Hide(places)
	return err
}
