package mirror

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// statusContext is the name by which a branch rule can require looptick's commit status.
const statusContext = "looptick"

// working describes a run that waits for nothing. The report has the detail, and a status for each stage
// would only spend calls.
const working = "Working on it"

// statusOf returns the commit status that shows a run, and false if the status of an earlier run stays.
func (m *Mirror) statusOf(run store.Run) (ghapi.Status, bool) {
	sum := view.Summarize(run.State, time.Now())
	status := ghapi.Status{
		Commit: run.BranchHead(), Context: statusContext, State: "failure",
		Description: view.Title(run.State, time.Now()), URL: m.Reader(run).File(view.HistoryFile),
	}
	switch {
	case run.BetweenTasks():
		return keptStatus(run.LastTask(), status)
	case run.HasTask(loop.MergeBase) && run.Delivery == nil && run.Ending == nil && !run.AwaitsPerson():
		return status, false // A merge casts no doubt on the head.
	case sum.Commit != "":
		status.State, status.Commit = "success", run.Succeeded()
	case run.Origin.Verified == status.Commit:
		return status, false
	case run.Succeeded() == status.Commit:
		status.State, status.Description = "success", "The checks pass, and the agent changed nothing"
	case sum.Phase == loop.Cancelled:
		status.State = "error" // There is no neutral state, and pending would never end.
	case run.Ending == nil:
		status.State = "pending"
		if sum.Waiting == "" {
			status.Description = working
		}
	}
	return status, true
}

// keptStatus completes the status that a kept pull request's last task leaves, if it leaves one.
func keptStatus(last *loop.PastTask, status ghapi.Status) (ghapi.Status, bool) {
	if last == nil || last.Kind == loop.MergeBase && last.Commit == "" {
		return status, false
	}
	switch status.Commit = cmp.Or(last.Commit, last.Head); {
	case last.Passed:
		status.State, status.Description = "success", "The checks pass"
	case last.Commit != "":
		status.State, status.Description = "success", "Forced, not verified"
	default:
		status.State, status.Description = "error", "The loop's task ended with no result"
	}
	return status, true
}

func (m *Mirror) setStatus(ctx context.Context, run store.Run) error {
	status, changes := m.statusOf(run)
	if !changes || status == m.status {
		return nil
	}
	next, err := run.After()
	// A later run on the same commit owns its status, unless that run relies on this one's success.
	if next.BranchHead() == status.Commit && next.Origin.Verified != status.Commit && run.Delivery == nil || err != nil {
		return err
	}
	// Commits that the run has left behind would stay pending for ever.
	for _, left := range bases(run) {
		if left != status.Commit && left != run.Origin.Verified && status.State != "pending" && run.Origin.PR != 0 {
			stale := status
			stale.Commit, stale.State, stale.Description = left, "error", "The loop has moved on to "+view.Short(status.Commit)
			if err := m.Forge.SetStatus(ctx, stale); err != nil {
				return err
			}
		}
	}
	err = m.Forge.SetStatus(ctx, status)
	if err == nil {
		m.status = status
	}
	return err
}

// bases returns the base commits that a run has had since its last trigger.
func bases(run store.Run) (commits []string) {
	for _, e := range run.Events {
		switch p := e.Payload.(type) {
		case loop.Started:
			commits = []string{p.Base.SHA}
		case loop.Woken:
			commits = []string{p.Trigger, p.Base.SHA}
		case loop.Tasked:
			if commits = nil; p.Task.Kind != loop.MergeBase {
				commits = []string{p.Head.SHA}
			}
		case loop.Moved:
			if len(commits) == 0 {
				continue
			}
			commits = append(commits, cmp.Or(p.MergedInto, p.Base.SHA))
		}
	}
	return slices.Compact(commits)
}
