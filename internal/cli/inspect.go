package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/view"
)

// onRun makes a command whose first argument names a run.
func (a *app) onRun(use, short string, body func(ctx context.Context, s *session, run store.Run, rest []string) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short,
		Long:              short + ".\n\nID is a loop, meaning its latest run, or ID#N for its run number N.",
		Args:              arguments(1, 1, "one loop's id; `looptick status` lists them"),
		ValidArgsFunction: a.completeRun,
		RunE: a.inRepository(func(ctx context.Context, s *session, args []string) error {
			if len(args) == 0 {
				return s.list(ctx)
			}
			run, err := s.find(ctx, args[0])
			if err != nil {
				return err
			}
			return body(ctx, s, run, args[1:])
		}),
	}
	a.remoteFlag(cmd)
	return cmd
}

func (a *app) statusCommand() *cobra.Command {
	cmd := a.onRun("status [ID]", "Say where a run stands, or list the loops", func(ctx context.Context, s *session, run store.Run, _ []string) error {
		return s.print(ctx, run)
	})
	cmd.Args = arguments(0, 1, "at most one loop's id")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) logCommand() *cobra.Command {
	return a.onRun("log ID", "Print a run's events as JSON Lines", func(_ context.Context, s *session, run store.Run, _ []string) error {
		out := json.NewEncoder(s.stdout)
		for _, e := range run.Events {
			if err := out.Encode(e); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *app) reportCommand() *cobra.Command {
	return a.onRun("report ID", "Print a run's report as Markdown", func(ctx context.Context, s *session, run store.Run, _ []string) error {
		s.track(ctx, run)
		_, err := fmt.Fprintln(s.stdout, view.LogText(s.reader(run).Report(run.State, run.Patch(), time.Now())))
		return err
	})
}

// list shows the live loops, and then those that ended last.
func (s *session) list(ctx context.Context) error {
	now := time.Now()
	lines, runs, err := s.store.Listed(ctx, now, s.json)
	if err != nil {
		return err
	}
	if s.json {
		summaries := make([]view.Summary, len(lines))
		for i, line := range lines {
			summaries[i] = view.Summarize(runs[line.ID], now)
		}
		return json.NewEncoder(s.stdout).Encode(summaries)
	}
	text := view.List(lines)
	if len(lines) == 0 {
		text = "No loop has had a run. `looptick run` starts one; --remote looks at the runs on GitHub.\n"
	}
	_, err = fmt.Fprint(s.stdout, text)
	return err
}

func (a *app) completeRun(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		_ = a.open(cmd.Context(), func(s *session) error {
			snap, err := s.store.Read(cmd.Context())
			if err == nil {
				ids, err = snap.Loops()
			}
			return err
		})
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
