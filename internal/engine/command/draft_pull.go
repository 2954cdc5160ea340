package command

import (
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// ApproveDraft is Approve for what a person did on the run's draft pull request while that held a commit.
func (svc Service) ApproveDraft(ctx context.Context, at loop.Address, by Sender, commit string) (loop.State, error) {
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		if !c.AsksInDraft() || c.Drafted.Commit != commit || !by.couldKnow(c.Asked()) {
			return nil, refuse("the approval of %s is not for the change that now waits for a review", by.Name)
		}
		event, _ := c.Review(by.Name, true, "")
		return event, nil
	})
}
