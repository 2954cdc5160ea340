// Package mirror makes GitHub match a run's log: one sticky comment, a commit status, the pull
// request, the escalation issue, and a dispatch for the next tick. Every step is safe to repeat, so
// the next process finishes what a crashed one began.
package mirror

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// Forge is the part of GitHub's API that a Mirror calls.
type Forge interface {
	Threads
	Comments(ctx context.Context, issue int, since time.Time, match func(ghapi.Comment) bool) ([]ghapi.Comment, error)
	CreateComment(ctx context.Context, issue int, body string) (ghapi.Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
	DeleteComment(ctx context.Context, id int64) error
	IssuesStarting(ctx context.Context, prefix string, since time.Time) ([]ghapi.Issue, error)
	CreateIssue(ctx context.Context, text ghapi.Text, labels, assignees []string) (ghapi.Issue, error)
	EditIssue(ctx context.Context, number int, text ghapi.Text, to ghapi.IssueState) error
	Propose(ctx context.Context, p ghapi.Proposal, describe func(ghapi.Text) ghapi.Text) (int, error)
	OpenPull(ctx context.Context, branch string) (ghapi.Pull, error)
	SetDraft(ctx context.Context, number int, draft bool) error
	ClosePull(ctx context.Context, number int) error
	SetStatus(ctx context.Context, s ghapi.Status) error
	HasStatus(ctx context.Context, commit, name string) (bool, error)
	RequiresStatus(ctx context.Context, branch, name string) (bool, error)
	Dispatch(ctx context.Context, workflow, branch, address string) error
	Dispatched(ctx context.Context, workflow string, from, to time.Time) ([]ghapi.Run, error)
}

// A Mirror shows one repository's runs on GitHub.
type Mirror struct {
	Forge Forge
	Store *store.Store
	// Repository is the repository's web URL.
	Repository    string
	DefaultBranch string
	Holder        loop.Holder
	// Abandoned reports whether a reservation's holder has exited or its deadline has passed.
	Abandoned func(ctx context.Context, holder loop.Holder, deadline time.Time) bool

	// App is the login of the App that serves the repository, if any. Self is this process's login if it
	// is the App.
	App, Self string
	// Fallback says that a workflow does the App's part too, as a sweep must.
	Fallback bool

	// These fields hold what this process last sent, so that it sends only changes.
	body        string
	status      ghapi.Status
	issueText   ghapi.Text
	draftText   string
	draftStatus ghapi.Status
	finished    time.Time // finished is when FinishIfDue last showed a campaign.
	answered    int       // answered is the issue that got the last reply.
}

// Reader returns the views' reader for a run's page on GitHub.
func (m *Mirror) Reader(run store.Run) view.Reader {
	return view.Reader{Remote: "origin", Branch: store.Branch, Dir: run.Dir, Repository: m.Repository}
}

// Report returns the run's report, as the job summary shows it.
func (m *Mirror) Report(run store.Run) string {
	return m.Reader(run).Report(run.State, run.Patch(), time.Now())
}

// Show brings all that GitHub shows of a run up to date, and returns the run as shown.
// A child is shown through its parent.
func (m *Mirror) Show(ctx context.Context, at loop.Address) (store.Run, error) {
	run, err := m.Store.Load(ctx, at)
	if run.Origin.Workflow == "" || err != nil {
		return run, err
	}
	if run.IsChild() {
		return m.Show(ctx, run.Root())
	}
	ledger, err := run.Ledger()
	if err != nil {
		return run, err
	}
	m.App = ledger.App.Bot
	// A replaced run is no longer in the index of live runs, so nothing else would show its ending.
	var failed error
	if before, err := run.Before(); err == nil && !before.Shown() {
		_, failed = m.Finish(ctx, before.Address())
	}
	for {
		shown := run
		err := m.show(ctx, run)
		// The run is loaded again because this write may have overwritten a later state, or created an issue
		// or pull request whose number the comment should name.
		now, loadErr := m.Store.Load(ctx, at)
		if loadErr == nil {
			run = now
		}
		// A campaign at work changes all the time, and its next job shows it again.
		busy := run.IsCampaign() && !run.Resting() && len(shown.Unproposed()) == 0
		if loadErr != nil || ghapi.IsPermanent(err) || busy || rendersSame(run.State, shown.State) {
			return run, errors.Join(failed, err, loadErr)
		}
	}
}

func rendersSame(a, b loop.State) bool {
	return a.Position == b.Position && a.Attempts == b.Attempts && a.Spend == b.Spend && a.Sticky.ID == b.Sticky.ID &&
		a.Pull == b.Pull && len(a.Unproposed()) == len(b.Unproposed()) && a.LessonsPull == b.LessonsPull && a.Issue.Number == b.Issue.Number && a.Issue.Off == b.Issue.Off
}

func (m *Mirror) show(ctx context.Context, run store.Run) (err error) {
	switch {
	case m.leftToApp(run.State):
	case run.IsCampaign():
		err = m.batches(ctx, run)
	case run.NeedsPull():
		err = m.pull(ctx, run)
	case run.HasDraft():
		err = m.draft(ctx, run)
	}
	if wantsComment(run.State) {
		err = errors.Join(err, m.comment(ctx, run))
	}
	if run.Origin.PR != 0 && wantsComment(run.State) || run.Delivery != nil {
		err = errors.Join(err, m.setStatus(ctx, run))
	}
	if run.OwesReplies() {
		err = errors.Join(err, m.replies(ctx, run.State))
	}
	if m.leftToApp(run.State) {
		return err
	}
	if run.NeedsLessonsPull() {
		err = errors.Join(err, m.lessons(ctx, run))
	}
	return errors.Join(err, m.issue(ctx, run))
}

// leftToApp reports whether this process leaves the run's issue, pull request and next dispatch to the
// App.
func (m *Mirror) leftToApp(s loop.State) bool { return s.LeftToApp() && m.Self == "" && !m.Fallback }

// wantsComment reports whether a run should have a sticky comment. A triggered run that changes
// nothing on its open pull request gets none, since it would post one every night. Nor does a
// kept pull request that has needed nothing.
func wantsComment(s loop.State) bool {
	idle := s.Attempts == 0 && !s.NeedsIssue() || s.Reason() == loop.ReasonNoChange
	quiet := idle && s.Origin.PR != 0 && s.ID != loop.ForPR(s.Origin.PR) && s.Origin.Comment == 0
	quiet = quiet || s.BetweenTasks() && s.Origin.Comment == 0 && len(s.Tasks)+len(s.Excuses) == 0 && !s.NeedsIssue() && s.Reason() != loop.ReasonDefinition
	return s.Sticky.ID != 0 || s.Origin.Thread() != 0 && !quiet && !s.Sticky.Gone
}

// record appends an event to a run's log.
func (m *Mirror) record(ctx context.Context, s loop.State, p loop.Payload) error {
	_, err := m.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		c.Add(p)
		return nil
	})
	return err
}

// Finish shows a run, and then starts its next tick or records that it rests.
func (m *Mirror) Finish(ctx context.Context, at loop.Address) (store.Run, error) {
	if at.Child() != 0 {
		return m.finishChild(ctx, at)
	}
	run, err := m.Show(ctx, at)
	if run.Seq == 0 || m.leftToApp(run.State) {
		return run, err
	}
	stopped, childErr := m.dispatchChildren(ctx, run)
	err = errors.Join(err, childErr)
	if stopped {
		return m.Finish(ctx, at)
	}
	// A comment that could not be written must not keep the loop from going on.
	if m.due(ctx, run.State) {
		gaveUp, dispatchErr := m.dispatch(ctx, run.State)
		if gaveUp {
			return m.Finish(ctx, at)
		}
		return run, errors.Join(err, dispatchErr)
	}
	// Retrying cannot fix a missing permission, so the run counts as shown.
	if run.Resting() && (ghapi.IsPermanent(err) || err == nil && !unposted(run)) {
		err = errors.Join(err, m.recordShown(ctx, run.State))
	}
	return run, err
}

// unposted reports whether GitHub still lacks the run's comment or issue, or the ending of the run
// that it replaced. The run then stays in the index, so that a sweep tries again.
func unposted(run store.Run) bool {
	if wantsComment(run.State) && run.Sticky.ID == 0 || run.Issue.Claim != nil || run.OwesReplies() {
		return true
	}
	before, err := run.Before()
	return err != nil || !before.Shown()
}

func (m *Mirror) recordShown(ctx context.Context, s loop.State) error {
	_, err := m.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		if !c.Shown() {
			c.Add(loop.Mirrored{Position: s.Position})
		}
		return nil
	})
	return err
}
