package intake

import (
	"context"
	"errors"
	"slices"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// maxFates is how many pull requests' fates one sweep records, as each takes a call and a push.
const maxFates = 30

// RecordFates records what became of the pull requests that were closed without their event being handled. It makes
// no call while none is awaited, and lists the open ones otherwise. Only statistics depend on it, so it fails no job.
func (h *Handler) RecordFates(ctx context.Context) {
	if err := h.recordFates(ctx); err != nil {
		h.Log.Warn(err.Error())
	}
}

func (h *Handler) recordFates(ctx context.Context) error {
	_, shared, err := h.Ledger(ctx)
	if err == nil && !shared.History.Counted {
		// Any update counts the runs of an older release, whose pull requests the next sweep then finds.
		return h.Store.Amend(ctx, func(*ledger.Ledger) {})
	}
	awaited := shared.History.Open
	if len(awaited) == 0 || err != nil {
		return err
	}
	open, err := h.Forge.OpenPulls(ctx)
	if err != nil {
		return err
	}
	awaited = slices.DeleteFunc(awaited, func(p ledger.OpenPull) bool {
		return slices.ContainsFunc(open, func(o ghapi.Pull) bool { return o.Number == p.Number })
	})
	// The newest come first, so that a backlog does not hold up this week's figures.
	for _, p := range slices.Backward(awaited[max(0, len(awaited)-maxFates):]) {
		err = errors.Join(err, h.recordFate(ctx, p.Address(), p.Number))
	}
	return err
}

// onPullClosed records the fate of a pull request, if it holds a run's work. here are the runs that belong to it.
func (h *Handler) onPullClosed(ctx context.Context, number int, here []loop.State) error {
	_, shared, err := h.Ledger(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(shared.History.Open, func(p ledger.OpenPull) bool { return p.Number == number }); i >= 0 {
		return h.recordFate(ctx, shared.History.Open[i].Address(), number)
	}
	// It may have been closed before, and reopened.
	for _, s := range here {
		if p, _ := s.PullNumbered(number); p.Fate == loop.PullClosed {
			return h.recordFate(ctx, s.Address(), number)
		}
	}
	return nil
}

func (h *Handler) recordFate(ctx context.Context, at loop.Address, number int) error {
	pull, err := h.Forge.Pull(ctx, number)
	// One that GitHub has removed counts as closed.
	if pull.Open || err != nil && !errors.Is(err, ghapi.ErrNotFound) {
		return err
	}
	return h.Commands.EndPull(ctx, at, number, pull.Head, pull.Merged)
}
