package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/markdown"
)

const noAgent = "This is by rule alone; --agent or --agent-run adds a model's part."

func (a *app) adviceCommands() []*cobra.Command {
	return []*cobra.Command{a.diagnoseCommand(), a.suggestCommand(), a.evaluateCommand(), a.prospectCommand()}
}

func (a *app) adviserFlags(cmd *cobra.Command, in *spec.Inline) {
	cmd.Flags().StringVar(&in.Agent, "agent", "", "ask this agent too, by `name`: "+strings.Join(spec.AgentNames(), ", "))
	cmd.Flags().StringVar(&in.AgentRun, "agent-run", "", "ask this `command` too")
	oneOf(cmd, "agent", spec.AgentNames())
	a.jsonFlag(cmd)
}

// onTask makes a command that takes a task as its arguments. It needs a repository only if an agent is asked.
func (a *app) onTask(name, short, long string, body func(context.Context, advise.Adviser, string, advise.Repository) error) *cobra.Command {
	var flags spec.Inline
	cmd := &cobra.Command{
		Use: name + " TASK", Short: short, Long: short + ".\n\n" + long,
		Args: arguments(1, math.MaxInt, "a task, as in `looptick "+name+` "Make the tests pass"`+"`"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, task := cmd.Context(), strings.Join(args, " ")
			repo, err := a.survey(ctx)
			if err != nil {
				return err
			}
			if flags.Empty() {
				return body(ctx, advise.Adviser{Absent: noAgent, Secrets: a.secrets}, task, repo)
			}
			if repo.Usual, err = flags.Over(repo.Usual); err != nil {
				return err
			}
			return a.open(ctx, func(s *repository) error {
				head, err := s.head(ctx)
				if err != nil {
					return err
				}
				return body(ctx, s.adviser(name, loop.State{Header: loop.Header{ID: name, Def: repo.Setting()}, Progress: loop.Progress{Base: head}}), task, repo)
			})
		},
	}
	a.adviserFlags(cmd, &flags)
	return cmd
}

// survey reads the working tree, or the current folder if it is in none.
func (a *app) survey(ctx context.Context) (advise.Repository, error) {
	top, dir := a.dir, "."
	if clone, err := git.FindClone(ctx, a.dir); err == nil {
		top, dir = clone.Top, clone.Folder(ctx)
	}
	catalog, err := catalogIn(top)
	return advise.Survey(os.DirFS(top), dir, catalog), err
}

func (s *repository) adviser(topic string, about loop.State) advise.Adviser {
	agentAdviser := engine.Adviser{Engine: s.engine, About: about, Topic: topic, Cost: engine.AdviceCost(about.Def)}
	return advise.Adviser{Model: agentAdviser, Secrets: agentAdviser.Secrets()}
}

// tell prints result as JSON under --json, and text otherwise.
func tell[T any](ctx context.Context, a *app, result T, text string) error {
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if a.json {
		return a.encoder().Encode(result)
	}
	_, err := fmt.Fprintln(a.stdout, strings.TrimSuffix(text, "\n"))
	return err
}

func (a *app) diagnoseCommand() *cobra.Command {
	return a.onTask("diagnose", "Say whether a task is worth a loop",
		"The scores are by rule, and free. If the task is worth one, an agent adds a plan.\nEither answer exits 0.",
		func(ctx context.Context, adviser advise.Adviser, task string, _ advise.Repository) error {
			d, err := adviser.Diagnose(ctx, task)
			if err != nil {
				return err
			}
			return tell(ctx, a, d, d.Sheet().String())
		})
}

func (a *app) suggestCommand() *cobra.Command {
	var pins advise.Pins
	cmd := a.onTask("suggest", "Print a definition for a task, and start nothing",
		"It fits the nearest template to the project, and an agent improves on that.\nOnly the YAML goes to standard output, so it can be redirected to a file in "+spec.Dir+".",
		func(ctx context.Context, adviser advise.Adviser, task string, repo advise.Repository) error {
			s, err := adviser.Suggest(ctx, task, repo, pins)
			if err != nil {
				return err
			}
			for _, remark := range s.Remarks() {
				_, _ = fmt.Fprintln(a.stderr, markdown.LogText(remark))
			}
			return tell(ctx, a, s, s.Config)
		})
	cmd.Flags().StringArrayVar(&pins.Verify, "verify", nil, "a `command` that must pass, in place of the suggested checks; repeat it for more")
	cmd.Flags().StringVar(&pins.Attempts, "attempts", "", "the most attempts, a `number`")
	return cmd
}

func (a *app) evaluateCommand() *cobra.Command {
	var flags spec.Inline
	cmd := a.onRun("evaluate ID", "Say how a run is going, and whether to go on", func(ctx context.Context, s *repository, run store.Run, _ []string) (err error) {
		adviser := advise.Adviser{Absent: noAgent, Secrets: a.secrets}
		if about := run.State; !flags.Empty() {
			about.Def.Agent, about.Handed = about.Executor(), nil
			if about.Def, err = flags.Over(about.Def); err != nil {
				return err
			}
			about.Def = about.Def.Resolved()
			adviser = s.adviser("evaluate", about)
		}
		e := adviser.Evaluate(ctx, advise.RecordOf(run.State))
		program := "looptick"
		if s.remote != "" {
			program += " --remote=" + s.remote
		}
		return tell(ctx, a, e, e.Sheet(program).String())
	})
	a.adviserFlags(cmd, &flags)
	return cmd
}
