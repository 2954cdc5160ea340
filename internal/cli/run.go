package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

// exitNotDone is the code of a run that ends any way but done, or is left to resume.
const exitNotDone = 1

func (a *app) runCommand() *cobra.Command {
	var flags spec.Inline
	cmd := &cobra.Command{
		Use:   "run [NAME]",
		Short: "Start or resume a loop, and tick until it ends or needs a person",
		Long: `Start or resume a loop, and tick until it ends or needs a person.

NAME is a file in .github/loops. Flags replace its keys, or make a loop without
a file. A new run starts from HEAD and puts its result on the branch
looptick/NAME; your working tree is not touched. Ctrl-C leaves a run that resumes.

Exit 0: done. 1: not done. 3: error.`,
		Args:              arguments(0, 1, "at most one loop's name; a goal goes in --goal, in quotes"),
		ValidArgsFunction: a.completeDefined,
		RunE: a.inRepository(func(ctx context.Context, s *session, args []string) error {
			return s.run(ctx, strings.Join(args, ""), flags)
		}),
	}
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
		RunE: a.inRepository(func(ctx context.Context, s *session, args []string) error {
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
	f.StringVar(&in.Attempts, "attempts", "", "the most attempts, a `number` (default 3)")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(spec.AgentNames(), cobra.ShellCompDirectiveNoFileComp))
	a.remoteFlag(cmd)
	a.jsonFlag(cmd)
}

func (s *session) run(ctx context.Context, name string, flags spec.Inline) error {
	name, err := s.chooseLoop(ctx, name, flags)
	if err != nil {
		return err
	}
	at, err := s.begin(ctx, name, flags, func(latest loop.State) bool { return !latest.Live() })
	if err != nil {
		return err
	}
	at.Position = 0
	tickErr := s.drive(ctx, at)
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
func (s *session) drive(ctx context.Context, at loop.Address) error {
	ctx, stop := context.WithCancel(ctx)
	children := s.nursery("run")
	// Whatever ends the parent's turn stops the children's agents, and they record what they spent.
	defer children.all.Wait()
	defer stop()
	for announced := 0; ctx.Err() == nil; {
		state, err := s.engine.Tick(ctx, at)
		if err == nil && state.Waiting(time.Now()).For == loop.ForResume && !children.idle() {
			children.await(ctx) // they finish the work under way
			continue
		}
		if err != nil || state.Resting() || state.Lease != nil {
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
			children.await(ctx)
		case loop.ForMoney, loop.ForRunner:
			return nil
		case loop.ForBackOff:
			s.progress.Stage(state, "waiting until "+wait.Until.UTC().Format(time.TimeOnly)+" UTC to try again")
			s.engine.Await(ctx, state, wait.Until)
		}
	}
	return nil
}

// begin returns the address of the run to tick, which it starts if wanted says so.
func (s *session) begin(ctx context.Context, name string, flags spec.Inline, wanted func(latest loop.State) bool) (loop.Address, error) {
	at, err := loop.ParseAddress(name)
	if err != nil {
		return at, err
	}
	if err := s.beforeWriting(ctx); err != nil {
		return at, err
	}
	if at.Run != 0 {
		run, err := s.find(ctx, name)
		if err != nil {
			return at, err
		}
		return at, s.resume(ctx, run.State, spec.Inline{}, false)
	}
	latest, err := s.store.Load(ctx, at)
	state := latest.State
	if err == nil && wanted(state) {
		if state, err = s.start(ctx, at.ID, flags); err == nil {
			return state.Address(), nil
		}
	}
	if err != nil && !errors.Is(err, control.ErrLive) {
		return at, err
	}
	return state.Address(), s.resume(ctx, state, flags, true)
}

// resume readies an existing run for a tick, which may be a watching run's trigger.
func (s *session) resume(ctx context.Context, state loop.State, flags spec.Inline, triggers bool) error {
	if state.Ending != nil {
		return nil
	}
	if err := errors.Join(s.checkResumable(state, flags), s.connect(ctx, state.Def)); err != nil {
		return err
	}
	if !triggers || state.Waiting(time.Now()).For != loop.ForTrigger || state.Origin.PR != 0 {
		return nil
	}
	head, err := s.head(ctx)
	if err == nil {
		_, err = s.desk.Nudge(ctx, state.Address(), loop.Trigger{}, head)
	}
	return err
}

func (s *session) head(ctx context.Context) (head loop.Commit, err error) {
	if head.SHA, err = s.clone.Head(ctx); err == nil {
		head.Tree, err = s.store.Repo.TreeOf(head.SHA)
	}
	return head, err
}

// beginning returns the first event of a run that would start from HEAD.
func (s *session) beginning(ctx context.Context, name string, flags spec.Inline) (started loop.Started, err error) {
	if started.Base, err = s.head(ctx); err != nil {
		return started, err
	}
	if started.Definition, err = s.definition(name, flags); err != nil {
		return started, err
	}
	started.Origin = loop.Origin{By: s.person(ctx), Name: name, Typed: flags.Goal != ""}
	if started.Definition.Tolerant() {
		started.Origin.Upstream = s.clone.BaseBranch(ctx)
	}
	if dirty, _ := s.clone.Dirty(ctx, spec.Dir); dirty {
		s.progress.Note("note: the run starts from HEAD (" + view.Short(started.Base.SHA) + "), without your uncommitted changes")
	}
	return started, nil
}

func (s *session) start(ctx context.Context, name string, flags spec.Inline) (loop.State, error) {
	started, err := s.beginning(ctx, name, flags)
	if err != nil {
		return loop.State{}, err
	}
	if err := s.connect(ctx, started.Definition); err != nil {
		return loop.State{}, err
	}
	state, err := s.desk.Start(ctx, name, started)
	if err != nil {
		return state, err
	}
	for _, warning := range append(s.engine.Bench.Site.Gaps(), state.Def.Warnings()...) {
		s.progress.Note("warning: " + warning)
	}
	return state, nil
}

// checkResumable refuses to spend on one goal when the flags ask for another.
func (s *session) checkResumable(state loop.State, flags spec.Inline) error {
	asked, err := flags.Over(state.Def)
	asked.Goal = s.secrets.Redact(asked.Goal)
	if err == nil && !reflect.DeepEqual(asked.Resolved(), state.Def) {
		return fmt.Errorf("%s is live, and was started with other settings; resume it without the flags, or end it with `looptick cancel %s`", state.Name(), state.ID)
	}
	return err
}
