package tick

import (
	"context"
	"path/filepath"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/sandbox"
)

// A start is what the agent begins an attempt from.
type start struct {
	commit loop.Commit // the work so far
	files  string      // the tree of its checkout: without what is hidden, and with what setup added
}

// startingPoint returns the commit that the next attempt builds on. Changes to
// the tests that the checks leaned on are not built upon, or a later honest fix
// would carry them into the result.
func (b *Bench) startingPoint(ctx context.Context, s loop.State) (loop.Commit, error) {
	g, err := b.guardOf(ctx, s)
	if err != nil || !s.Standing().Contested() {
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
	base, visible, err := g.Visible(ctx, from.commit)
	if from.files = visible.Tree; err != nil {
		return from, err
	}
	b.conceal(g.Hidden())
	if len(s.Def.Setup) == 0 {
		return from, b.fresh(ctx, base, visible.SHA, box)
	}
	if failed, err := b.prepare(ctx, s, from.commit.SHA); err != nil {
		return from, err
	} else if failed != nil {
		// It has worked on this commit before, so the cause is outside, and may pass.
		return from, setupFault(failed, "")
	}
	if b.prepared.revealing {
		err = b.setUpAgain(ctx, s, base, visible.SHA, box)
	} else {
		err = b.copyPrepared(ctx, base, visible.SHA, box)
	}
	if err != nil {
		return from, err
	}
	from.files, err = b.Repo.Snapshot(ctx, b.Site.Work(), visible.Tree)
	return from, err
}

// conceal keeps hidden files in the person's own working tree out of reach too.
func (b *Bench) conceal(hidden []string) {
	if b.Worktree == "" {
		return
	}
	for i, file := range hidden {
		hidden[i] = filepath.Join(b.Worktree, file)
	}
	b.Site.Hide(hidden)
}
