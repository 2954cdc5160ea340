package cli

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/git"
)

//go:embed all:demo
var demoFiles embed.FS

const demoIntro = `This demo needs no key and no network. The agent is scripted: it is a shell script, not a model.
All else is real: the repository, the sandbox, the checks and the log.

leap.sh gets leap years wrong. The agent's first fix is wrong too, though it says that all tests pass.
Next it cheats, by adding the failing year to an ignore list. looptick believes neither.

`

// demoRejection is what the demo's person tells the agent. demo/agent.sh looks for it in the prompt.
const demoRejection = "2000 was a leap year. Fix the rule, and keep the test."

func (a *app) demoCommand() *cobra.Command {
	var keep bool
	cmd := &cobra.Command{
		Use: "demo", Short: "Watch a scripted agent fail, get caught cheating, and prove its fix; needs no key",
		Args: arguments(0, 0, "no argument"),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if a.dir, err = os.MkdirTemp("", "demo-looptick-"); err != nil {
				return err
			}
			err = a.demo(cmd.Context(), keep)
			if !keep {
				err = errors.Join(err, os.RemoveAll(a.dir))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the scratch repository, to look around in it")
	return cmd
}

func (a *app) demo(ctx context.Context, keep bool) error {
	files, err := fs.Sub(demoFiles, "demo")
	if err != nil {
		return err
	}
	if err := git.Create(ctx, a.dir, files, "Add a leap year rule"); err != nil {
		return err
	}
	_, _ = fmt.Fprint(a.stdout, demoIntro)
	return a.open(ctx, func(s *repository) error {
		if err := s.run(ctx, "leap", spec.Inline{}); err != nil {
			return err
		}
		_, _ = fmt.Fprintf(a.stdout, "\nEvery check passes, but only a person can clear a doubt. The demo answers for you:\n  looptick reject leap %q\n  looptick run leap\n\n", demoRejection)
		run, err := s.store.Load(ctx, loop.Address{ID: "leap"})
		if err != nil {
			return err
		}
		if _, err := s.runCommand(ctx, command.Reject, run.State, []string{demoRejection}); err != nil {
			return err
		}
		s.exit = 0
		if err := s.run(ctx, "leap", spec.Inline{}); err != nil {
			return err
		}
		outro := "The scratch repository is now removed; `looptick demo --keep` keeps it."
		if keep {
			outro = "The scratch repository is " + a.dir
		}
		_, err = fmt.Fprintf(a.stdout, "\n%s\nIn a repository of your own:\n  looptick run --goal \"Fix the failing test\" --verify \"go test ./...\" --agent claude\n", outro)
		return err
	})
}
