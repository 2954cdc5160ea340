package mirror

import (
	"cmp"
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// pull opens or updates the pull request for what a run has put on a branch of its own.
func (m *Mirror) pull(ctx context.Context, run store.Run) error {
	ledger, err := run.Ledger()
	if err != nil {
		return err
	}
	reader, now := m.Reader(run), time.Now()
	d := description{
		run: run.Name(), commit: run.Pushed.Commit, adds: run.Pushed.Branch == run.Origin.Branch, forced: run.Forced != nil,
		lastTitle: ledger.Loop(run.ID).LastProposal(run.Origin.Target).Title, subject: view.PullTitle(run.State),
		report: reader.Pull(run.State, now), addition: reader.PullAddition(run.State, now),
	}
	base := run.Origin.Follows()
	if d.adds {
		base = run.Origin.Target
	}
	return m.propose(ctx, run, loop.Proposed{Commit: d.commit, Title: d.title()}, run.Pushed.Branch, cmp.Or(base, m.DefaultBranch), d.update)
}

// lessons opens the pull request for what a run has learnt.
func (m *Mirror) lessons(ctx context.Context, run store.Run) error {
	text := ghapi.Text{Title: view.LessonsTitle(run.State), Body: marker("lessons:"+run.Name()) + "\n" + m.Reader(run).LessonsPull(run.State)}
	describe := func(old ghapi.Text) ghapi.Text { return cmp.Or(old, text) }
	return m.propose(ctx, run, loop.Proposed{Commit: run.Taught.Commit, Lessons: true}, run.Taught.Branch, m.DefaultBranch, describe)
}

func (m *Mirror) propose(ctx context.Context, run store.Run, proposed loop.Proposed, branch, base string, describe func(ghapi.Text) ghapi.Text) (err error) {
	if proposed.Number, err = m.Forge.Propose(ctx, branch, base, describe); ghapi.IsPermanent(err) {
		proposed.Refused = err.Error()
	} else if err != nil {
		return err
	}
	_, err = m.Store.Update(ctx, run.Address(), func(c *store.Change) error {
		if c.Pull != proposed && c.LessonsPull != proposed {
			c.Add(proposed)
		}
		return nil
	})
	return err
}
