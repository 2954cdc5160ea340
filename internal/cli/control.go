package cli

import (
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/store"
)

// An order is a person's command, with the words that follow the run's id.
type order func(ctx context.Context, desk control.Desk, at loop.Address, by control.Sender, text string) (loop.State, error)

// ordering makes a command that changes a run, does what follows from that short
// of a new attempt, and shows the result.
func (a *app) ordering(use, short string, give order) *cobra.Command {
	cmd := a.onRun(use, short, func(ctx context.Context, s *session, run store.Run, rest []string) error {
		if err := s.beforeWriting(ctx); err != nil {
			return err
		}
		at := run.Address()
		state, err := give(ctx, s.desk, at, control.Sender{Name: s.person(ctx)}, strings.Join(rest, " "))
		if err != nil {
			return err
		}
		if err := s.connect(ctx, run.Def); err != nil && state.Ending == nil {
			s.progress.Note("note: " + err.Error())
		} else if _, err := s.engine.Verify(ctx, at); err != nil {
			return err
		}
		_, err = s.show(ctx, at)
		return err
	})
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	return a.ordering("cancel ID", "End a live run, and stop its agent",
		func(ctx context.Context, desk control.Desk, at loop.Address, by control.Sender, _ string) (loop.State, error) {
			return desk.Cancel(ctx, at, by)
		})
}

func (a *app) approveCommand() *cobra.Command {
	return a.ordering("approve ID", "Accept the change that waits for a review",
		func(ctx context.Context, desk control.Desk, at loop.Address, by control.Sender, _ string) (loop.State, error) {
			return desk.Approve(ctx, at, by)
		})
}

func (a *app) rejectCommand() *cobra.Command {
	cmd := a.ordering("reject ID REASON", "Turn down the change that waits for a review, and tell the agent why",
		func(ctx context.Context, desk control.Desk, at loop.Address, by control.Sender, reason string) (loop.State, error) {
			return desk.Reject(ctx, at, by, reason)
		})
	cmd.Args = arguments(2, math.MaxInt, "a loop's id and a reason")
	return cmd
}
