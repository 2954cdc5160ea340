package mirror

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// draft keeps the run's draft pull request open while the run is live, with the report as its text.
func (m *Mirror) draft(ctx context.Context, run store.Run) error {
	if !run.Live() && run.Shown() {
		return nil // A person may have reopened it since.
	}
	// The status comes first, so that the pull request is never without it.
	statusErr := m.setDraftStatus(ctx, run)
	d, to, err := m.proposalOf(run)
	if err != nil {
		return errors.Join(statusErr, err)
	}
	d.draft, d.report = true, m.Reader(run).DraftPull(run.State, time.Now())
	to.Draft, to.Labels, to.Assignees = true, slices.Concat(to.Labels, run.Def.Escalate.Labels), run.Def.Escalate.Assign
	switch {
	case run.Live() && run.Pull.Commit != d.commit:
		err = m.proposeWork(ctx, run, d, to)
	case to.Number != 0 && d.report != m.draftText:
		_, err = m.Forge.Propose(ctx, to, func(old ghapi.Text) ghapi.Text {
			if !run.Live() && !strings.Contains(old.Body, marker("pull:"+d.run)) {
				return old // A later run has taken the pull request over.
			}
			return d.update(old)
		})
	}
	if err == nil {
		m.draftText = d.report
	}
	if !run.Live() {
		err = errors.Join(err, m.closeDraft(ctx, run.Drafted))
	}
	return errors.Join(statusErr, err)
}

// setDraftStatus marks the draft's commit. Only a delivery makes that a success.
func (m *Mirror) setDraftStatus(ctx context.Context, run store.Run) error {
	status := ghapi.Status{
		Commit: run.Drafted.Commit, Context: statusContext, State: "pending",
		Description: view.Title(run.State, time.Now()), URL: m.Reader(run).File(view.HistoryFile),
	}
	if !run.Live() {
		status.State = "error"
	} else if !run.Resting() {
		status.Description = working
	}
	if status == m.draftStatus {
		return nil
	}
	err := m.Forge.SetStatus(ctx, status)
	if err == nil {
		m.draftStatus = status
	}
	return err
}

// closeDraft closes the draft of a run that has ended, unless someone has pushed to it.
func (m *Mirror) closeDraft(ctx context.Context, drafted *loop.Drafted) error {
	pull, err := m.Forge.OpenPull(ctx, drafted.Branch)
	if pull.Number == 0 || pull.Head != drafted.Commit || err != nil {
		return err
	}
	return m.Forge.ClosePull(ctx, pull.Number)
}

// leaveDraft says in the run's earlier draft that the work has gone to another branch, if it has.
func (m *Mirror) leaveDraft(ctx context.Context, run store.Run, branch string) error {
	old := run.Pull
	if !old.Draft || old.Number == 0 || old.Branch == branch {
		return nil
	}
	d := description{run: run.Name(), commit: old.Commit, draft: true, report: view.DraftLeft(run.State, branch)}
	_, err := m.Forge.Propose(ctx, ghapi.Proposal{Number: old.Number}, func(text ghapi.Text) ghapi.Text {
		return ghapi.Text{Title: text.Title, Body: d.body(text.Body)}
	})
	return err
}
