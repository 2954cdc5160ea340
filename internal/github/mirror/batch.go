package mirror

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// batches gives each batch that a campaign has delivered its status and its pull request.
func (m *Mirror) batches(ctx context.Context, run store.Run) error {
	for _, batch := range run.Unproposed() {
		status := ghapi.Status{Commit: batch.Commit, Context: statusContext, State: "success", Description: "The checks of each item pass", URL: m.Reader(run).File(view.HistoryFile)}
		if err := m.Forge.SetStatus(ctx, status); err != nil && !ghapi.IsPermanent(err) {
			return err
		}
		text := ghapi.Text{Title: view.BatchTitle(run.State, batch), Body: marker("batch:"+batch.Branch) + "\n" + m.Reader(run).BatchPull(run.State, batch)}
		p := run.Def.PullRequest
		to := ghapi.Proposal{Branch: batch.Branch, Base: cmp.Or(run.Origin.Target, m.DefaultBranch), Draft: p.Draft, OrReady: true, Labels: p.Labels, Reviewers: run.Reviewers()}
		proposed, err := m.propose(ctx, loop.Proposed{Commit: batch.Commit}, to, func(old ghapi.Text) ghapi.Text { return cmp.Or(old, text) })
		if err == nil {
			_, err = m.Store.Update(ctx, run.Address(), func(c *store.Change) error {
				if slices.ContainsFunc(c.Unproposed(), func(p loop.Pushed) bool { return p.Branch == batch.Branch }) {
					c.Add(loop.BatchProposed{Branch: batch.Branch, Number: proposed.Number, Refused: proposed.Refused})
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// progressEvery is how often a job that goes from item to item shows their campaign, when nothing else calls for that.
const progressEvery = 2 * time.Minute

// FinishIfDue is Finish for a campaign whose items this job is going through. It does nothing unless a pull request or
// another job is needed, or the tracking issue has grown old.
func (m *Mirror) FinishIfDue(ctx context.Context, campaign store.Run) error {
	children, err := campaign.ChildRuns(campaign.Working())
	idle := func(child store.Run) bool { return child.Undispatched() && child.Arming().Tries == 0 }
	if len(campaign.Unproposed()) == 0 && !slices.ContainsFunc(children, idle) && time.Since(m.finished) < progressEvery {
		return err
	}
	m.finished = time.Now()
	_, finishErr := m.Finish(ctx, campaign.Address())
	return errors.Join(err, finishErr)
}
