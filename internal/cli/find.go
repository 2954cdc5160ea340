package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
)

// aboutRun makes a command whose first argument names a run. The caller sets its RunE.
func (a *app) aboutRun(use, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short,
		Long:              short + ".\n\nID is a loop, meaning its latest run, or ID#N for its run number N.",
		Args:              arguments(1, 1, "one loop's id; `looptick status` lists them"),
		ValidArgsFunction: a.completeRun,
	}
	a.remoteFlag(cmd)
	return cmd
}

// onRun is aboutRun with a body that is given the run, and the arguments after its id.
func (a *app) onRun(use, short string, body func(ctx context.Context, s *repository, run store.Run, rest []string) error) *cobra.Command {
	cmd := a.aboutRun(use, short)
	cmd.RunE = a.inRepository(func(ctx context.Context, s *repository, args []string) error {
		run, err := s.find(ctx, args[0])
		if err != nil {
			return err
		}
		return body(ctx, s, run, args[1:])
	})
	return cmd
}

// find returns the run that a person named, which must exist.
func (s *repository) find(ctx context.Context, name string) (store.Run, error) {
	at, err := loop.ParseAddress(name)
	if err != nil {
		return store.Run{}, err
	}
	snap, err := s.store.Read(ctx)
	if err != nil {
		return store.Run{}, err
	}
	run, err := snap.Run(at)
	if run.Seq > 0 || err != nil {
		return run, err
	}
	if err := s.store.Intact(ctx); err != nil {
		return run, err
	}
	ids, err := snap.Loops()
	switch nearest, near := spec.Nearest(at.ID, ids); {
	case err != nil:
		return run, err
	case slices.Contains(ids, at.ID):
		return run, fmt.Errorf("%s has no run %d; `looptick status %[1]s` shows its latest", at.ID, at.Run)
	case near:
		return run, fmt.Errorf("the loop %s has had no run; did you mean %s?", at.ID, nearest)
	case s.remote == "":
		return run, fmt.Errorf("the loop %s has had no run here; `looptick run %[1]s` starts one, and --remote looks at the runs on GitHub", at.ID)
	default:
		return run, fmt.Errorf("the loop %s has had no run on %s; `looptick run %[1]s --remote` starts one", at.ID, s.remote)
	}
}

func (s *repository) findAnywhere(ctx context.Context, name string) (store.Run, error) {
	run, err := s.find(ctx, name)
	if remotes, _ := s.clone.Remotes(ctx); err == nil || s.remote != "" || !slices.Contains(remotes, "origin") {
		return run, err
	}
	s.remote = "origin"
	if err := s.useRemote(ctx); err != nil {
		return run, err
	}
	return s.find(ctx, name)
}

func (a *app) completeRun(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		_ = a.open(cmd.Context(), func(s *repository) error {
			snap, err := s.store.Read(cmd.Context())
			if err == nil {
				ids, err = snap.Loops()
			}
			return err
		})
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
