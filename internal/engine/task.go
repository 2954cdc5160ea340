package engine

import (
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
)

// endTask adds to c the end of the run's task, with a reply for each of its review threads.
func (e *Engine) endTask(ctx context.Context, c *store.Change, ending loop.Ended) error {
	var replies []loop.Reply
	for i, thread := range c.Task.Threads {
		edit, err := e.editOf(ctx, c.State, thread)
		if err != nil {
			return err
		}
		replies = append(replies, c.ReplyTo(i, edit))
	}
	c.Add(c.EndTask(ending, replies)...)
	return nil
}

// editOf says how far the delivered work touches what a thread is about.
func (e *Engine) editOf(ctx context.Context, s loop.State, t loop.Thread) (loop.Edit, error) {
	if s.Delivery == nil {
		return loop.Untouched, nil
	}
	repo := e.Store.Repo
	// The thread's lines are those of the head that the task began on.
	if _, err := e.Store.Commit(ctx, s.TaskHead); err != nil {
		return loop.Untouched, err
	}
	if err := e.Store.Restore(ctx, s); err != nil {
		return loop.Untouched, err
	}
	stats, err := repo.Stats(ctx, s.Base.SHA, s.Head().SHA)
	if err != nil || !slices.ContainsFunc(stats, func(changed git.Stat) bool { return changed.Path == t.Path }) {
		return loop.Untouched, err
	}
	before, after := s.TaskHead+":"+t.Path, s.Head().SHA+":"+t.Path
	switch {
	case !repo.Has(after):
		return loop.InLines, nil
	case t.To == 0 || !repo.Has(before):
		return loop.InFile, nil
	}
	hunks, err := repo.ExactHunks(ctx, before, after)
	touches := func(h git.Hunk) bool {
		if h.Old.From == h.Old.To { // Lines were added, which counts just before or after the thread's too.
			return t.From-1 <= h.Old.From && h.Old.From <= t.To
		}
		return h.Old.From < t.To && t.From-1 < h.Old.To
	}
	if slices.ContainsFunc(hunks, touches) {
		return loop.InLines, err
	}
	return loop.InFile, err
}
