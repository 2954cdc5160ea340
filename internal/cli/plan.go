package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/view"
)

// plan prints a run's plan, after having it revised if there is feedback.
func (s *repository) plan(ctx context.Context, state loop.State, feedback []string) error {
	if len(feedback) == 0 {
		return s.printPlan(state)
	}
	state, err := s.runCommand(ctx, command.Plan, state, feedback)
	if err != nil {
		return err
	}
	return s.showRevision(state)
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
