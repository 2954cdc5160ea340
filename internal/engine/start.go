package engine

import (
	"cmp"
	"context"

	"github.com/looptick/looptick/internal/core/loop"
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

// startingPoint returns the commit that the next attempt builds on. It drops changes to the tests that the checks
// passed only with, because a later honest fix would carry them into the result.
func (e *Engine) startingPoint(ctx context.Context, s loop.State) (verdict.Commit, error) {
	g, err := e.Verifier.Guard(ctx, e.project(s))
	if err != nil || !s.BestVerdict().FailsOnlyOriginalTests() {
		return s.Head(), err
	}
	found, err := g.Inspect(ctx, s.Head().SHA)
	if err != nil {
		return s.Head(), err
	}
	return g.Restore(ctx, found, found.Resets)
}

func (e *Engine) agentCheckout(ctx context.Context, s loop.State, box *sandbox.Box) (from start, err error) {
	// This comes before the checkout's history is fetched, which a shallow fetch could cut short.
	if err := e.Store.RestoreFiles(ctx, s); err != nil {
		e.Observer.Note("note: the agent gets no earlier diffs, and only excerpts of the checks' output: " + e.Workspace.Clean(err.Error()))
	}
	g, err := e.Verifier.Guard(ctx, e.project(s))
	if err != nil {
		return from, err
	}
	if from.commit, err = e.startingPoint(ctx, s); err != nil {
		return from, err
	}
	from.edited = cmp.Or(s.Unfinished, from.commit)
	if from.view, err = g.Visible(ctx, e.project(s).View(from.edited.SHA)); err != nil {
		return from, err
	}
	fallback := from.commit.SHA
	if len(s.Conflicts) > 0 {
		fallback = s.MergedInto // Conflict markers may break setup.
	}
	return from, e.Workspace.CheckoutVisible(ctx, e.project(s), from.view, from.edited.SHA, fallback, box)
}
