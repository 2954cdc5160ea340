package mirror

import (
	"context"
	"errors"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// ShowLoss replaces the comment of each run that was under way when the state branch
// lost its writes. Once the branch is restored, the run's next tick writes it again.
func (m *Mirror) ShowLoss(ctx context.Context, loss *store.LostWritesError) error {
	ids, err := loss.Last.Live()
	for _, id := range ids {
		run, runErr := loss.Last.Run(loop.Address{ID: id})
		if runErr == nil && run.Sticky.ID != 0 && !run.Shown() {
			runErr = m.Forge.EditComment(ctx, run.Sticky.ID, marker(run.Name())+"\n"+view.StateLost(run.State, loss.Error()))
		}
		if !errors.Is(runErr, ghapi.ErrNotFound) {
			err = errors.Join(err, runErr)
		}
	}
	return err
}
