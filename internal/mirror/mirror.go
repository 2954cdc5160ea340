// Package mirror makes GitHub match a run's log: one sticky comment, a commit
// status, and a dispatch for the next tick. Every step can be repeated, so
// whoever comes next finishes what a dead process began.
package mirror

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/view"
)

// Forge is what a mirror needs of GitHub.
type Forge interface {
	Comments(ctx context.Context, issue int, since time.Time, match func(github.Comment) bool) ([]github.Comment, error)
	CreateComment(ctx context.Context, issue int, body string) (github.Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
	DeleteComment(ctx context.Context, id int64) error
	SetStatus(ctx context.Context, s github.Status) error
	Dispatch(ctx context.Context, workflow, branch, address string) error
}

// A Mirror shows one repository's runs.
type Mirror struct {
	Forge Forge
	Store *store.Store
	// Repository is the address of the repository's pages.
	Repository    string
	DefaultBranch string
	Holder        loop.Holder
	// Abandoned reports whether a claim's holder or its deadline has ended.
	Abandoned func(ctx context.Context, holder loop.Holder, deadline time.Time) bool

	// What this process sent last, so that it sends only what has changed.
	body   string
	status github.Status
}

// Reader returns the views' reader for a run's page on GitHub.
func (m *Mirror) Reader(run store.Run) view.Reader {
	return view.Reader{Remote: "origin", Branch: store.Branch, Dir: run.Dir, Repository: m.Repository}
}

// Report returns the run's report, as its comment and the job summary show it.
func (m *Mirror) Report(run store.Run) string {
	return m.Reader(run).Report(run.State, run.Patch(), time.Now())
}

// Show brings a run's comment and status up to date, and returns the run as shown.
func (m *Mirror) Show(ctx context.Context, at loop.Address) (store.Run, error) {
	run, err := m.Store.Load(ctx, at)
	for err == nil && run.Origin.PR != 0 {
		if err := errors.Join(m.comment(ctx, run), m.setStatus(ctx, run)); err != nil {
			return run, err
		}
		// Another process may have shown a later state just before we showed this one.
		shown := run.Position
		if run, err = m.Store.Load(ctx, at); run.Position == shown {
			break
		}
	}
	return run, err
}

// Finish shows a run, and then starts its next tick or records that it rests.
func (m *Mirror) Finish(ctx context.Context, at loop.Address) (store.Run, error) {
	run, err := m.Show(ctx, at)
	if run.Seq == 0 {
		return run, err
	}
	// A comment that could not be written must not keep the loop from going on.
	if m.due(ctx, run.State) {
		return run, errors.Join(err, m.Forge.Dispatch(ctx, run.Origin.Workflow, m.DefaultBranch, run.Here().String()))
	}
	// Trying again cannot mend a missing permission, so that counts as shown.
	_, hopeless := errors.AsType[*github.SetupError](err)
	unposted := run.Origin.PR != 0 && run.Sticky.ID == 0
	if run.Resting() && (hopeless || err == nil && !unposted) {
		_, writeErr := m.Store.Update(ctx, run.Address(), func(c *store.Change) error {
			if !c.Shown() {
				c.Add(loop.Mirrored{Position: run.Position})
			}
			return nil
		})
		err = errors.Join(err, writeErr)
	}
	return run, err
}

// due reports whether a tick that started now would have something to do.
func (m *Mirror) due(ctx context.Context, s loop.State) bool {
	if s.Origin.Workflow == "" {
		return false
	}
	if _, busy := s.Next(time.Now()).(loop.Busy); busy {
		return m.Abandoned(ctx, s.Lease.Holder, s.Lease.Deadline)
	}
	return s.Due(time.Now())
}

// statusContext names our commit status, as a branch rule would require it.
const statusContext = "looptick"

func (m *Mirror) setStatus(ctx context.Context, run store.Run) error {
	sum := view.Summarize(run.State, time.Now())
	status := github.Status{
		Commit: run.Base.SHA, Context: statusContext, State: "failure",
		Description: view.Title(run.State, time.Now()), URL: m.Reader(run).File(view.HistoryFile),
	}
	switch {
	case sum.Commit != "":
		status.State, status.Commit = "success", sum.Commit
	case sum.Phase == loop.Cancelled:
		status.State = "error" // there is no neutral state, and pending would never end
	case run.Ending == nil:
		status.State = "pending"
		if sum.Waiting == "" {
			// The comment has the detail; a status for each stage would only spend calls.
			status.Description = "Working on it"
		}
	}
	if status == m.status {
		return nil
	}
	// Commits that the run has left behind would stay pending for ever.
	for _, left := range bases(run) {
		if left != status.Commit && status.State != "pending" {
			stale := status
			stale.Commit, stale.State, stale.Description = left, "error", "The loop has moved on to "+view.Short(status.Commit)
			if err := m.Forge.SetStatus(ctx, stale); err != nil {
				return err
			}
		}
	}
	err := m.Forge.SetStatus(ctx, status)
	if err == nil {
		m.status = status
	}
	return err
}

// bases returns the commits that a run has stood on since its last trigger.
func bases(run store.Run) (commits []string) {
	for _, e := range run.Events {
		switch p := e.Payload.(type) {
		case loop.Started:
			commits = []string{p.Base.SHA}
		case loop.Woken:
			commits = []string{p.Trigger, p.Base.SHA}
		case loop.Moved:
			commits = append(commits, p.Base.SHA)
		}
	}
	return slices.Compact(commits)
}
