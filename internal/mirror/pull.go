package mirror

import (
	"cmp"
	"context"
	"time"

	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/view"
)

// pull opens the pull request for what a run has put on a branch of its own.
func (m *Mirror) pull(ctx context.Context, run store.Run) error {
	text := github.Text{Title: view.PullTitle(run.State), Body: marker("pull:"+run.Name()) + "\n" + m.Reader(run).Pull(run.State, time.Now())}
	return m.propose(ctx, run, loop.Proposed{Commit: run.Pushed.Commit}, run.Pushed.Branch, cmp.Or(run.Origin.Target, m.DefaultBranch), text)
}

// lessons opens the pull request for what a run has learnt.
func (m *Mirror) lessons(ctx context.Context, run store.Run) error {
	text := github.Text{Title: view.LessonsTitle(run.State), Body: marker("lessons:"+run.Name()) + "\n" + m.Reader(run).LessonsPull(run.State)}
	return m.propose(ctx, run, loop.Proposed{Commit: run.Taught.Commit, Lessons: true}, run.Taught.Branch, m.DefaultBranch, text)
}

func (m *Mirror) propose(ctx context.Context, run store.Run, proposed loop.Proposed, branch, base string, text github.Text) (err error) {
	if proposed.Number, err = m.Forge.Propose(ctx, branch, base, text); github.Hopeless(err) {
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
