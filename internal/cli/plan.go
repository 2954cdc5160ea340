package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/view"
)

func (a *app) planCommand() *cobra.Command {
	cmd := a.onRun("plan ID [FEEDBACK]", "Show a run's plan, or have it revised by your feedback", func(ctx context.Context, s *repository, run store.Run, feedback []string) error {
		if len(feedback) == 0 {
			return s.printPlan(run.State)
		}
		state, err := s.obey(ctx, "plan", run.State, feedback, worded(command.Service.Replan))
		if err != nil {
			return err
		}
		return s.showRevision(state)
	})
	a.jsonFlag(cmd)
	return cmd
}

func (s *repository) printPlan(state loop.State) error {
	if s.json {
		return s.encoder().Encode(view.SummarizePlan(state, view.Summarize(state, time.Now())))
	}
	_, err := fmt.Fprintln(s.stdout, markdown.LogText(view.Plan(state)))
	return err
}

func (s *repository) showRevision(state loop.State) error {
	s.progress.Stop()
	if last := state.Latest(loop.Revise); !state.Revising() && last != nil && last.Revision == nil {
		s.exit = exitNotDone
	}
	s.progress.Note(state.Name() + " · " + view.Title(state, time.Now()))
	return s.printPlan(state)
}
