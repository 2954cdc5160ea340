package command

import (
	"context"
	"reflect"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
)

// RetryFailed has a campaign try its failed items again.
func (svc Service) RetryFailed(ctx context.Context, at loop.Address, by Sender, guidance string) (loop.State, error) {
	if err := checkLength(guidance); err != nil {
		return loop.State{}, err
	}
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		switch {
		case !c.IsCampaign():
			return nil, refuse("%s has no `each`, and so no items; `retry` alone starts it over", c.Name())
		case c.Origin.Sample > 0:
			return nil, refuse("%s is a sample; once it has ended, the next run tries its failed items again", c.Name())
		case len(c.Campaign.Failed) == 0:
			return nil, refuse("no item of %s has failed", c.Name())
		}
		return loop.Requeued{By: by.Name, Guidance: svc.sanitize(guidance)}, nil
	})
}

// CloseBatches records that the pull requests from some of a campaign's branches are no longer open.
func (svc Service) CloseBatches(ctx context.Context, at loop.Address, branches []string) (loop.State, error) {
	return svc.Store.Update(ctx, at, func(c *store.Change) error {
		for _, batch := range c.OpenBatches() {
			if c.Live() && slices.Contains(branches, batch.Branch) {
				c.Add(loop.BatchClosed{Branch: batch.Branch})
			}
		}
		return nil
	})
}

// sameRules reports whether two definitions demand the same of an item's work.
func sameRules(a, b spec.Definition) bool {
	return reflect.DeepEqual(a.Verify, b.Verify) && slices.Equal(a.Protect, b.Protect) && slices.Equal(a.Only, b.Only) && slices.Equal(a.Allow, b.Allow)
}
