package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
)

func (a *app) remoteFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.remote, "remote", "", "keep the state and the result on this `remote`, not in the local repository")
	cmd.Flags().Lookup("remote").NoOptDefVal = "origin"
}

// joinRemote lets `--remote upstream` mean `--remote=upstream`. A flag whose
// value is optional would otherwise take the word for a loop's name.
func (a *app) joinRemote(ctx context.Context, args []string) []string {
	i := slices.Index(args, "--remote")
	if i < 0 || i+1 == len(args) {
		return args
	}
	clone, err := git.FindClone(ctx, a.dir)
	if err != nil {
		return args
	}
	if remotes, _ := clone.Remotes(ctx); !slices.Contains(remotes, args[i+1]) {
		return args
	}
	return slices.Concat(args[:i], []string{"--remote=" + args[i+1]}, args[i+2:])
}

func (s *repository) useRemote(ctx context.Context) error {
	remote, err := s.clone.Remote(ctx, s.remote)
	if err == nil {
		s.engine.UseRemote(remote)
		s.engine.Poll = remotePoll
	}
	return err
}

// track updates the remote-tracking branch that the suggested git commands name. It ignores errors.
func (s *repository) track(ctx context.Context, run store.Run) {
	if s.remote == "" {
		return
	}
	branch := store.Branch
	if run.Delivery != nil {
		branch = run.Delivery.Branch
	}
	if sha, err := s.store.Resolve(ctx, branch); sha != "" && err == nil {
		_ = s.clone.Track(ctx, s.remote, branch, sha)
	}
}
