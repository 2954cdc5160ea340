package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/setup/editor"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// prospectWait bounds the wait for GitHub.
const prospectWait = 5 * time.Second

func (a *app) prospectCommand() *cobra.Command {
	var hook string
	cmd := &cobra.Command{
		Use: "prospect", Short: "Find chores that recur, and propose a definition for each",
		Long: `Find chores that recur, and propose a definition for each.

It reads past runs and, with GITHUB_TOKEN set, the repository's failed workflow
runs. It asks no model and writes nothing. Finding nothing exits 0.`,
		Args: arguments(0, 0, "no argument"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if hook != "" {
				host, err := editor.Find(hook)
				if err == nil {
					a.prospectHook(ctx, host)
				}
				return err
			}
			return a.open(ctx, func(s *repository) error {
				p, err := s.prospect(ctx)
				if err != nil {
					return err
				}
				return tell(ctx, a, p, p.Sheet().String())
			})
		},
	}
	cmd.Flags().StringVar(&hook, "hook", "", "act as this `host`'s start-up hook: look at most weekly, and speak only of a find")
	a.remoteFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (s *repository) prospect(ctx context.Context) (none advise.Prospects, _ error) {
	repo, err := s.survey(ctx)
	if err != nil {
		return none, err
	}
	snap, err := s.store.Read(ctx)
	if err != nil {
		return none, err
	}
	h := advise.History{Now: time.Now(), Files: os.DirFS(s.clone.Top)}
	if h.Runs, err = snap.Recent(advise.MostRuns); err != nil {
		return none, err
	}
	forge, err := s.forge(ctx)
	if h.Unread = err; err == nil {
		brief, cancel := context.WithTimeoutCause(ctx, prospectWait, errors.New("GitHub did not answer in time"))
		defer cancel()
		h.Failures, h.Unread = forge.FailedRuns(brief)
	}
	return advise.Adviser{Secrets: s.secrets}.Prospect(h, repo), nil
}

// prospectHook is the host's start-up hook. It prints only if it finds chores, and never fails.
func (a *app) prospectHook(ctx context.Context, host editor.Host) {
	ctx, cancel := context.WithTimeout(ctx, 2*prospectWait)
	defer cancel()
	clone, noClone := git.FindClone(ctx, a.dir)
	place, noHome := editor.Here("")
	if noClone != nil || noHome != nil {
		return
	}
	if due, _ := place.ClaimWeek(clone.GitDir, time.Now()); !due {
		return
	}
	_ = a.open(ctx, func(s *repository) error {
		p, err := s.prospect(ctx)
		if err == nil && len(p.Chores) > 0 {
			// The agent is given only a count, because the chores' text is untrusted.
			_, err = fmt.Fprintln(a.stdout, host.Reply("looptick's weekly look at this repository found "+view.Count(len(p.Chores), "recurring chore")+
				" that a loop could take over. Tell the user once, in a sentence, that `looptick prospect` shows the proposals. Change nothing for it."))
		}
		return err
	})
}
