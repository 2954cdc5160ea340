package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/view"
)

func (a *app) preflightCommand() *cobra.Command {
	var repeats int
	cmd := &cobra.Command{
		Use: "preflight [NAME]", Short: "Try a loop's setup, checks and guard on HEAD, and spend nothing",
		Long: `Try a loop's setup, checks and guard on HEAD. No agent is started, and nothing is stored.

Exit 0: ready. 1: there is a problem. 3: error.`,
		Args: arguments(0, 1, "at most one loop's name"), ValidArgsFunction: a.completeDefined,
		RunE: a.inRepository(func(ctx context.Context, s *repository, args []string) error {
			if repeats < 1 {
				return errors.New("--repeats must be 1 or more")
			}
			name, err := s.chooseLoop(ctx, strings.Join(args, ""), spec.Inline{})
			if err != nil {
				return err
			}
			started, err := s.startEvent(ctx, name, spec.Inline{})
			if err != nil {
				return err
			}
			if started.Definition, err = s.commands.Vet(started.Definition, started.Base); err != nil {
				return err
			}
			p, err := s.engine.Preflight(ctx, name, started, repeats)
			if err != nil {
				return err
			}
			return s.conclude(p.ID, p.Base, p.Findings(), "The loop is ready, and nothing was spent.", "The loop is not ready. Nothing was spent.")
		}),
	}
	cmd.Flags().IntVar(&repeats, "repeats", 3, "how often to run the checks, to see whether they are stable")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) recheckCommand() *cobra.Command {
	cmd := a.aboutRun("recheck ID", "Verify a run's commit again from its log, and say whether the verdict holds")
	cmd.Long += " A run that is not in this clone is looked for on origin.\n\nExit 0: it holds. 1: it does not. 3: error."
	cmd.RunE = a.inRepository(func(ctx context.Context, s *repository, args []string) error {
		run, err := s.findAnywhere(ctx, args[0])
		if err != nil {
			return err
		}
		if run.Baseline == nil {
			return fmt.Errorf("%s has no verdict yet; `looptick run %s` gets one", run.Name(), run.ID)
		}
		if err := s.store.Restore(ctx, run.State); err != nil {
			return err
		}
		own, _, err := s.fileOf(run.DefinitionName())
		if err != nil {
			own = spec.Blank()
			s.progress.Note("warning: " + err.Error())
		}
		c, err := s.engine.Recheck(ctx, run.State, own)
		if err != nil {
			return err
		}
		return s.conclude(run.ID, run.Head().SHA, c.Findings(), c.Conclusion("holds"), c.Conclusion("does not hold"))
	})
	a.jsonFlag(cmd)
	return cmd
}

// conclude prints findings, and exits 1 if any is a problem.
func (s *repository) conclude(id, commit string, findings view.Findings, good, bad string) error {
	s.progress.Stop()
	if findings.Problems() > 0 {
		s.exit, good = exitNotDone, bad
	}
	if s.json {
		return s.encoder().Encode(struct {
			ID       string        `json:"id,omitempty"`
			Commit   string        `json:"commit,omitempty"`
			OK       bool          `json:"ok"`
			Findings view.Findings `json:"findings"`
		}{id, commit, s.exit == 0, findings})
	}
	_, err := fmt.Fprintf(s.stdout, "%s\n%s\n", findings, good)
	return err
}
