package engine

import (
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// newSections returns what the claim of some work must add to what the agent is told.
func (e *Engine) newSections(ctx context.Context, c *store.Change, work loop.Work) []loop.Section {
	if e.Sections == nil || !work.Briefed() {
		return nil
	}
	s := c.State
	if s.Supervised() {
		// The pull request and the issue are its parent's.
		parent, err := c.Snapshot.Run(s.Root())
		if err != nil {
			return nil
		}
		s.Origin, s.Pull = parent.Origin, parent.Pull
	}
	return c.NewSections(e.Sections(ctx, s))
}
