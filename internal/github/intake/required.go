package intake

import (
	"context"
	"path"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/workflow"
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
	runs, err := h.runsAt(ctx, number)
	// A commit on top of a draft carries work that nobody has approved, and a live run will set its own status.
	decides := func(s loop.State) bool {
		return s.HasDraft() && s.Drafted.Branch == head.Branch || s.Live() && s.Origin.Branch == head.Branch && !s.Origin.Keep
	}
	if err == nil && !slices.ContainsFunc(runs, decides) && !h.loopChecksPulls(ctx, head.Base) {
		err = h.Mirror.PassUntouched(ctx, head.Commit, head.Base)
	}
	if err != nil {
		h.Log.Warn(err.Error())
	}
}

// loopChecksPulls reports whether a workflow starts a loop on every pull request into a branch, so that the status
// is that loop's to give. If the workflows cannot be read, it may.
func (h *Handler) loopChecksPulls(ctx context.Context, base string) bool {
	if len(h.keepers(ctx)) > 0 {
		return false
	}
	if h.Step.ownLoop() != "" {
		return true
	}
	repo, err := h.Source.Folders(ctx, h.tip, workflow.Dir)
	if err != nil {
		return true
	}
	names, err := repo.ReadDir(h.tip, workflow.Dir)
	return err != nil || slices.ContainsFunc(names, func(name string) bool {
		file, _ := repo.ReadFile(h.tip, path.Join(workflow.Dir, name), spec.MaxSize) // A folder is no workflow.
		return scaffold.RunsLoopOnPull(file, base)
	})
}
