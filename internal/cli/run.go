package cli

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/view"
)

// exitNotDone is the code of a run that ends any way but done, or is left to resume.
const exitNotDone = 1

func (a *app) runCommand() *cobra.Command {
	var flags spec.Inline
	var sample int
	cmd := &cobra.Command{
		Use:   "run [NAME]",
		Short: "Start or resume a loop or a campaign, and work until it ends or needs a person",
		Long: `Start or resume a loop, and tick until it ends or needs a person.

NAME is a file in .github/loops. Flags replace its keys, or make a loop without
a file. A new run starts from HEAD and puts its result on the branch
looptick/NAME; your working tree is not touched. Ctrl-C leaves a run that resumes.

Exit 0: done. 1: not done. 3: error.`,
		Args:              arguments(0, 1, "at most one loop's name; a goal goes in --goal, in quotes"),
		ValidArgsFunction: a.completeDefined,
		RunE: a.inRepository(func(ctx context.Context, s *repository, args []string) error {
			s.sample = sample
			return s.run(ctx, strings.Join(args, ""), flags)
		}),
	}
	cmd.Flags().Func("sample", "in a campaign, try only this `number` of items", func(text string) (err error) {
		if sample, err = strconv.Atoi(text); sample < 1 || err != nil {
			return errors.New("give a number from 1; `looptick preflight` tries no item, and spends nothing")
		}
		return nil
	})
	a.loopFlags(cmd, &flags)
	return cmd
}

func (a *app) tickCommand() *cobra.Command {
	var flags spec.Inline
	cmd := &cobra.Command{
		Use:   "tick NAME",
		Short: "Advance a loop by at most one attempt",
		Long: `Advance a loop by at most one attempt. It starts a run only if the loop never had one.

Where NAME has no definition, it runs .kbd-orchestrator/loops/NAME/loop.json. With no
--agent, a tick of that only evaluates its sources, in your working tree.

Exit 0: continue. 1: escalated. 2: ended (done, stopped or cancelled). 3: error.`,
		Args:              arguments(1, 1, "one loop's name"),
		ValidArgsFunction: a.completeDefined,
		RunE: a.inRepository(func(ctx context.Context, s *repository, args []string) error {
			s.observing = true
			at, err := s.begin(ctx, args[0], flags, func(latest loop.State) bool { return latest.Seq == 0 })
			if errors.Is(err, errEndedElsewhere) {
				s.exit = view.CodeEnded
				s.progress.Note(err.Error())
				return nil
			} else if err != nil {
				return err
			}
			tickErr := s.tickFamily(ctx, at)
			if store.LostWrites(tickErr) {
				return tickErr // the stored state is incomplete
			}
			state, err := s.show(ctx, at)
			s.exit = view.TickCode(state.Phase())
			return errors.Join(tickErr, err)
		}),
	}
	a.loopFlags(cmd, &flags)
	return cmd
}

func (a *app) loopFlags(cmd *cobra.Command, in *spec.Inline) {
	f := cmd.Flags()
	f.StringVar(&in.Goal, "goal", "", "what the agent is to achieve")
	f.StringArrayVar(&in.Verify, "verify", nil, "a `command` that must pass; repeat it for more")
	f.StringVar(&in.Agent, "agent", "", "the agent's `name`: "+strings.Join(spec.AgentNames(), ", "))
	f.StringVar(&in.AgentRun, "agent-run", "", "a `command` to use as the agent")
	f.StringVar(&in.Reviewer, "reviewer", "", "the `name` of the agent that reviews the result, or false (default: a fresh call of --agent)")
	f.StringVar(&in.Attempts, "attempts", "", "the most attempts, a `number` (default 3)")
	oneOf(cmd, "agent", spec.AgentNames())
	a.remoteFlag(cmd)
	a.jsonFlag(cmd)
}

func (s *repository) run(ctx context.Context, name string, flags spec.Inline) error {
	name, err := s.chooseLoop(ctx, name, flags)
	if err != nil {
		return err
	}
	at, err := s.begin(ctx, name, flags, func(latest loop.State) bool { return !latest.Live() })
	if err != nil {
		return err
	}
	if at.Position = 0; at.Child() != 0 {
		// The process goes on to a campaign's next items, unless the command that started it has been killed.
		parent := os.Getppid()
		s.engine.TakesMore = func() bool { return os.Getppid() == parent }
	}
	tickErr := s.drive(ctx, at)
	if store.LostWrites(tickErr) {
		return tickErr // the stored state is incomplete
	}
	if ctx.Err() != nil {
		s.progress.Note(view.Interrupted)
	}
	s.progress.Stop()
	s.progress.Note("")
	state, err := s.show(ctx, at)
	if state.Phase() != loop.Done {
		s.exit = exitNotDone
	}
	return errors.Join(tickErr, err)
}

// drive ticks until the run rests, another process has it, or ctx ends.
func (s *repository) drive(ctx context.Context, at loop.Address) error {
	ctx, stop := context.WithCancel(ctx)
	children := s.childProcesses("run")
	// On return, the children are interrupted and waited for, so that they record what they spent.
	defer children.all.Wait()
	defer stop()
	for announced := 0; ctx.Err() == nil; {
		state, err := s.engine.Tick(ctx, at)
		if err == nil && state.Waiting(time.Now()).For == loop.ForResume && !children.idle() {
			children.await(ctx) // running children finish their current work
			continue
		}
		if err != nil || state.Resting() || state.Lease != nil || state.ID != at.ID {
			return err
		}
		if len(state.Working()) > 0 {
			if err := children.start(ctx, at); err != nil && ctx.Err() == nil {
				return err
			}
		}
		switch wait := state.Waiting(time.Now()); wait.For {
		case loop.ForCI:
			if state.Position != announced {
				announced = state.Position
				s.progress.Stage(state, "waiting for CI")
			}
			s.engine.Await(ctx, state, time.Now().Add(remotePoll))
		case loop.ForChildren:
			if state.Stranded(time.Now()) && children.idle() {
				return nil
			}
			if state.IsCampaign() {
				s.progress.Waiting(state, view.AtWork(state))
			}
			children.await(ctx)
		case loop.ForMoney, loop.ForRunner:
			return nil
		case loop.ForBackOff, loop.ForQuiet:
			s.progress.Stage(state, "waiting until "+wait.Until.UTC().Format(time.TimeOnly)+" UTC to try again")
			s.engine.Await(ctx, state, wait.Until)
		}
	}
	return nil
}
