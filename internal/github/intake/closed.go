package intake

import (
	"context"
	"errors"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// onClosed cancels the runs of a closed issue or pull request. The event may be late, so GitHub is
// asked whether it is still closed.
func (h *Handler) onClosed(ctx context.Context, number int) error {
	runs, err := h.runsAt(ctx, number)
	if len(runs) == 0 && err == nil {
		h.ignore("no loop belongs to what was closed")
	}
	for _, s := range runs {
		after, closeErr := h.CancelIfClosed(ctx, s)
		if h.result.Run = s.Address(); closeErr == nil && after.Position != s.Position {
			_, closeErr = h.Finish(ctx, s.Address())
		}
		err = errors.Join(err, closeErr)
	}
	return err
}

// CancelIfClosed ends a run whose pull request or issue a person has closed.
func (h *Handler) CancelIfClosed(ctx context.Context, s loop.State) (loop.State, error) {
	if s.Live() && h.Closed(ctx, s) {
		return h.Commands.Close(ctx, s.Address())
	}
	if !s.NeedsIssue() || !s.Issue.Open {
		return s, nil
	}
	issue, err := h.Forge.Issue(ctx, s.Issue.Number)
	if err == nil && !issue.Open || errors.Is(err, ghapi.ErrNotFound) {
		return h.Commands.Dismiss(ctx, s, issue.ClosedBy)
	}
	if err != nil {
		h.Log.Warn(err.Error())
	}
	return s, nil
}

// Closed reports whether the pull request or issue that a run works on is closed, or the pull request
// that it opened was closed unmerged. It is false if GitHub cannot say.
func (h *Handler) Closed(ctx context.Context, s loop.State) bool {
	// A watching run outlives its delivery, and its next one would open the same work again.
	if own := s.Pull.Number; own != 0 && own != s.Origin.PR {
		if pull, err := h.Forge.Pull(ctx, own); err != nil {
			h.Log.Warn(err.Error())
		} else if pull.Declined() {
			return true
		}
	}
	open, err := true, error(nil)
	if s.Origin.PR != 0 {
		var pull ghapi.Pull
		pull, err = h.Forge.Pull(ctx, s.Origin.PR)
		open = pull.Open
	} else if s.Origin.Issue != 0 {
		var issue ghapi.Issue
		if issue, err = h.Forge.Issue(ctx, s.Origin.Issue); errors.Is(err, ghapi.ErrNotFound) {
			return true
		}
		open = issue.Open
	}
	if err != nil {
		h.Log.Warn(err.Error())
	}
	return err == nil && !open
}
