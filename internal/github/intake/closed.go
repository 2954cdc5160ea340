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
	err = errors.Join(err, h.noticeEach(ctx, runs))
	if fateErr := h.onPullClosed(ctx, number, runs); fateErr != nil && err == nil {
		h.Log.Warn(fateErr.Error()) // The next sweep records it.
	}
	return err
}

// noticeEach calls Notice for each run, and shows and dispatches those that it changes.
func (h *Handler) noticeEach(ctx context.Context, runs []loop.State) (err error) {
	for _, s := range runs {
		after, runErr := h.Notice(ctx, s)
		if h.result.Run = s.Address(); runErr == nil && after.Position != s.Position {
			_, runErr = h.Finish(ctx, s.Address())
		}
		err = errors.Join(err, runErr)
	}
	return err
}

// Notice records what people have told a run without a command, by approving its draft, by closing something, or by
// changing a pull request that it keeps.
func (h *Handler) Notice(ctx context.Context, s loop.State) (loop.State, error) {
	approved, err := h.approveIfApproved(ctx, s)
	if err != nil {
		return s, err
	}
	switch s = approved; {
	case !s.Live():
	case s.Origin.Keep:
		// A pull request that cannot be read is no reason to hold up the task under way.
		if s, err = h.look(ctx, s); err != nil && s.Task != nil {
			h.Log.Warn(err.Error())
			err = nil
		}
	case s.IsCampaign():
		s, err = h.closeBatches(ctx, s)
	case h.Closed(ctx, s):
		return h.Commands.Close(ctx, s.Address())
	}
	if err != nil {
		return s, err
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
// that it opened was closed unmerged, or merged without its best work. It is false if GitHub cannot say.
func (h *Handler) Closed(ctx context.Context, s loop.State) bool {
	// A watching run outlives its delivery, and its next one would open the same work again.
	if own := s.Pull.Number; own != 0 && own != s.Origin.PR {
		if pull, err := h.Forge.Pull(ctx, own); err != nil {
			h.Log.Warn(err.Error())
		} else if pull.Declined() {
			return true
		} else if pull.Merged && s.HasDraft() {
			// The merge may have closed the run's issue too, which must not keep the approved work from counting as done.
			return !s.DraftGoesAhead()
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
