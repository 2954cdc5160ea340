package intake

import (
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// MergeQueued is a merge queue's request for the checks of a commit.
type MergeQueued struct{ Commit string }

func (MergeQueued) isEvent() {}

// A NewHead is the commit that a pull request was opened with, or has moved to.
type NewHead struct{ Commit, Branch, Base string }

func (p payload) mergeGroup() Event {
	if p.Action != "checks_requested" || p.MergeGroup.Head == "" {
		return Ignored{"the merge queue asks for no checks"}
	}
	return MergeQueued{p.MergeGroup.Head}
}

func (p payload) newHead() NewHead {
	if !slices.Contains([]string{"opened", "synchronize", "reopened"}, p.Action) {
		return NewHead{}
	}
	return NewHead{p.PullRequest.Head.SHA, p.PullRequest.Head.Ref, p.PullRequest.Base.Ref}
}

// serves reports whether the repository uses looptick, which one that has the App need not.
func (h *Handler) serves() bool { return h.App == nil || h.App.CanDispatch() }

func (h *Handler) onMergeQueued(ctx context.Context, e MergeQueued) error {
	if !h.serves() {
		return nil
	}
	return h.Mirror.PassQueue(ctx, e.Commit)
}

// passUntouched keeps a required status from blocking a pull request that has had no loop. A failure only warns, as the
// workflow's token cannot write for a fork's pull request.
func (h *Handler) passUntouched(ctx context.Context, number int, head NewHead) {
	if head.Commit == "" || !h.serves() {
		return
	}
	var runs []loop.State
	var err error
	if store.Owns(head.Branch) {
		runs, err = h.runsAt(ctx, number)
	}
	// A commit on top of a draft carries work that nobody has approved.
	if err == nil && !slices.ContainsFunc(runs, func(s loop.State) bool { return s.HasDraft() && s.Drafted.Branch == head.Branch }) {
		err = h.Mirror.PassUntouched(ctx, head.Commit, head.Base)
	}
	if err != nil {
		h.Log.Warn(err.Error())
	}
}
