package mirror

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// pull opens or updates the pull request for what a run has delivered to a branch of its own.
func (m *Mirror) pull(ctx context.Context, run store.Run) error {
	d, to, err := m.proposalOf(run)
	if err != nil {
		return err
	}
	reader, now := m.Reader(run), time.Now()
	d.forced, d.report, d.addition = run.Forced != nil, reader.Pull(run.State, now), reader.PullAddition(run.State, now)
	to.Draft, to.OrReady = run.Def.PullRequest.Draft, true
	return m.proposeWork(ctx, run, d, to)
}

// proposalOf returns the pull request for the run's last push, and its description without the texts.
func (m *Mirror) proposalOf(run store.Run) (description, ghapi.Proposal, error) {
	ledger, err := run.Ledger()
	pushed := run.LastPush()
	d := description{
		run: run.Name(), commit: pushed.Commit, adds: pushed.Branch == run.Origin.Branch,
		lastTitle: ledger.Loop(run.ID).LastProposal(run.Origin.Target).Title, subject: view.PullTitle(run.State),
	}
	base := run.Origin.Follows()
	if d.adds {
		base = run.Origin.Target
	}
	return d, ghapi.Proposal{
		Branch: pushed.Branch, Base: cmp.Or(base, m.DefaultBranch), Number: run.DraftPull(pushed.Branch),
		Labels: run.Def.PullRequest.Labels, Reviewers: run.Reviewers(),
	}, err
}

// proposeWork gives a commit of the run's work its pull request, which is a draft until the work is delivered.
func (m *Mirror) proposeWork(ctx context.Context, run store.Run, d description, to ghapi.Proposal) error {
	if err := m.leaveDraft(ctx, run, to.Branch); err != nil && !ghapi.IsPermanent(err) {
		return err
	}
	proposed := loop.Proposed{Commit: d.commit, Title: d.title(), Draft: d.draft}
	if d.draft {
		proposed.Branch = to.Branch
	}
	proposed, err := m.propose(ctx, proposed, to, d.update)
	// A process may have crashed between opening the draft and recording it.
	unrecorded := !d.draft && run.Drafted != nil && (run.Pull.Number == 0 || run.Pull.Draft)
	// An earlier run's draft may still be open on this branch, as the App closes it only later.
	inherited := !d.draft && !d.adds && run.Run > 1 && run.Pull.Number == 0
	// A person who has marked it ready is not overruled by the definition.
	if proposed.Number != 0 && err == nil && (to.Number != 0 || unrecorded || inherited) && to.Draft == d.draft {
		err = m.Forge.SetDraft(ctx, proposed.Number, to.Draft)
	}
	if err != nil && !ghapi.IsPermanent(err) {
		return err
	}
	return errors.Join(err, m.recordProposed(ctx, run, proposed))
}

// lessons opens the pull request for what a run has learnt.
func (m *Mirror) lessons(ctx context.Context, run store.Run) error {
	text := ghapi.Text{Title: view.LessonsTitle(run.State), Body: marker("lessons:"+run.Name()) + "\n" + m.Reader(run).LessonsPull(run.State)}
	describe := func(old ghapi.Text) ghapi.Text { return cmp.Or(old, text) }
	proposed, err := m.propose(ctx, loop.Proposed{Commit: run.Taught.Commit, Lessons: true}, ghapi.Proposal{Branch: run.Taught.Branch, Base: m.DefaultBranch}, describe)
	if err != nil {
		return err
	}
	return m.recordProposed(ctx, run, proposed)
}

// propose completes an event with the pull request's number, or with GitHub's refusal.
func (m *Mirror) propose(ctx context.Context, proposed loop.Proposed, to ghapi.Proposal, describe func(ghapi.Text) ghapi.Text) (_ loop.Proposed, err error) {
	to.Commit = proposed.Commit
	if proposed.Number, err = m.Forge.Propose(ctx, to, describe); ghapi.IsPermanent(err) {
		proposed.Refused, err = err.Error(), nil
	}
	return proposed, err
}

func (m *Mirror) recordProposed(ctx context.Context, run store.Run, proposed loop.Proposed) error {
	_, err := m.Store.Update(ctx, run.Address(), func(c *store.Change) error {
		overtaken := proposed.Draft && c.Pull != run.Pull
		if c.Pull != proposed && c.LessonsPull != proposed && !overtaken {
			c.Add(proposed)
		}
		return nil
	})
	return err
}
