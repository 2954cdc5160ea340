package engine

import (
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/view"
)

// finalCommit returns the commit that puts the run's verified tree on a branch.
func (e *Engine) finalCommit(ctx context.Context, s loop.State) (string, error) {
	if parents := s.DeliveryParents(); len(parents) > 1 {
		return e.Store.Repo.Commit(ctx, s.Head().Tree, view.CommitMessage(s, s.Attempts), parents...)
	}
	return s.Head().SHA, nil
}
