package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/view"
)

func (s *repository) head(ctx context.Context) (head verdict.Commit, err error) {
	if head.SHA, err = s.clone.Head(ctx); err != nil {
		return head, err
	}
	if err = s.clone.Fetch(ctx, head.SHA); err == nil {
		head.Tree, err = s.store.Repo.TreeOf(head.SHA)
	}
	return head, err
}

// trigger makes a run that waits for a trigger verify HEAD, and a campaign list its items there.
func (s *repository) trigger(ctx context.Context, state loop.State) error {
	watches := state.Ending == nil && state.Waiting(time.Now()).For == loop.ForTrigger && state.Origin.PR == 0
	if lists := state.IsCampaign() && state.Live() && state.Origin.Workflow == ""; !watches && !lists {
		return nil
	}
	head, err := s.head(ctx)
	if err == nil {
		_, err = s.commands.Nudge(ctx, state.Address(), loop.Trigger{}, head)
	}
	return err
}

// followHead handles commits made since a local run began. An escalated run ends if HEAD now passes its checks; any
// other run keeps its base.
func (s *repository) followHead(ctx context.Context, state loop.State) error {
	if !state.Live() || state.Origin.Workflow != "" || state.IsChild() || state.IsCampaign() || state.Observes() || state.Waiting(time.Now()).For == loop.ForTrigger {
		return nil
	}
	head, err := s.head(ctx)
	// Another branch may be green only because it lacks the test.
	if err != nil || head.SHA == state.Base.SHA || !s.clone.HasAncestor(ctx, state.Base.SHA) {
		return err
	}
	if state.EndsOnGreen() && !state.Seen(head.SHA) && s.connect(ctx, state.Def) == nil {
		if state, err = s.commands.Nudge(ctx, state.Address(), loop.Trigger{}, head); err != nil {
			return err
		}
		if state, err = s.engine.CheckNewBase(ctx, state); err != nil || !state.Live() {
			return err
		}
	}
	s.progress.Note(fmt.Sprintf("note: %s builds on %s, without your later commits; `looptick retry %s` starts from HEAD", state.Name(), view.Short(state.Base.SHA), state.ID))
	return nil
}

// restartOnNewHead replaces a run that could not begin, once there is a commit that may have mended the cause.
// It leaves the run alone if this command does not say enough to start it again.
func (s *repository) restartOnNewHead(ctx context.Context, state loop.State, flags spec.Inline) (loop.State, error) {
	head, err := s.clone.Head(ctx)
	if err != nil || head == state.Base.SHA || state.Origin.Workflow != "" || state.Origin.Typed && flags.Goal == "" || state.Origin.Sample != s.sample {
		return state, err
	}
	started, err := s.startEvent(ctx, state.ID, flags)
	if err != nil {
		return state, nil //nolint:nilerr // The run came from flags that are not given now.
	}
	s.progress.Note(fmt.Sprintf("note: %s could not begin on %s, so a new run starts from HEAD", state.Name(), view.Short(state.Base.SHA)))
	return s.commands.Retry(ctx, state.ID, started)
}
