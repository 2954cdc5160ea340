package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/view"
)

// An order is a person's command for a run, with the words that follow its id.
type order struct {
	*repository
	run  loop.State
	by   command.Sender
	text string
}

// A steering changes the run that an order is for.
type steering func(context.Context, order) (loop.State, error)

// plain and worded make a steering of a desk's method, without and with the order's words.
func plain(method func(command.Service, context.Context, loop.Address, command.Sender) (loop.State, error)) steering {
	return func(ctx context.Context, o order) (loop.State, error) {
		return method(o.commands, ctx, o.run.Address(), o.by)
	}
}

func worded(method func(command.Service, context.Context, loop.Address, command.Sender, string) (loop.State, error)) steering {
	return func(ctx context.Context, o order) (loop.State, error) {
		return method(o.commands, ctx, o.run.Address(), o.by, o.text)
	}
}

// needs makes a command take words after the id, and allows lets it.
func needs(what string, cmd *cobra.Command) *cobra.Command  { return takesWords(2, what, cmd) }
func allows(what string, cmd *cobra.Command) *cobra.Command { return takesWords(1, what, cmd) }

func takesWords(least int, what string, cmd *cobra.Command) *cobra.Command {
	cmd.Args = arguments(least, math.MaxInt, "a loop's id and "+what)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageError(cmd, fmt.Errorf("%w; if it is one of your words, put them in quotes, or after --", err))
	})
	return cmd
}

func (a *app) controlCommands() []*cobra.Command {
	return []*cobra.Command{
		a.ordering("cancel ID", "End a live run, and stop its agent", plain(command.Service.Cancel)),
		a.ordering("approve ID", "Accept the change that waits for a review", plain(command.Service.Approve)),
		a.ordering("pause ID", "Let a run finish the work under way, and start no more", plain(command.Service.Pause)),
		a.ordering("resume ID", "End a pause", plain(command.Service.Resume)),
		a.ordering("council ID", "Have agents read an escalated run's evidence, and advise you", plain(command.Service.Council)),
		needs("a reason", a.ordering("reject ID REASON", "Turn down the change that waits for a review, and tell the agent why", worded(command.Service.Reject))),
		needs("a reason", a.ordering("force-pass ID REASON", "Override the checks, and deliver the best work unverified", worded(command.Service.ForcePass))),
		needs("a limit with its value, agent with a name, or the word definition",
			a.ordering("set ID {KEY VALUE | agent NAME | definition}", "Change a live run's agent or one of its limits, or take up its file as it is now", set)),
		allows("any guidance", a.ordering("continue ID [N] [GUIDANCE]", "Give an escalated run N more attempts, and your guidance", worded(command.Service.Continue))),
		allows("any new goal", a.ordering("retry ID [GOAL]", "Cancel a run, and start a new one from today's definition", retry)),
		allows("any feedback", a.planCommand()),
	}
}

// ordering makes a command that changes a run, and shows the result.
func (a *app) ordering(use, short string, steer steering) *cobra.Command {
	verb, _, _ := strings.Cut(use, " ")
	cmd := a.onRun(use, short, func(ctx context.Context, s *repository, run store.Run, words []string) error {
		state, err := s.obey(ctx, verb, run.State, words, steer)
		if err == nil {
			_, err = s.show(ctx, state.Address())
		}
		return err
	})
	a.jsonFlag(cmd)
	return cmd
}

// obey changes a run, and does what follows from that short of a new attempt.
func (s *repository) obey(ctx context.Context, verb string, state loop.State, words []string, steer steering) (loop.State, error) {
	if err := s.beforeWriting(ctx); err != nil {
		return state, err
	}
	state, err := steer(ctx, order{s, state, command.Sender{Name: s.person(ctx)}, strings.Join(words, " ")})
	if err != nil {
		return state, err
	}
	run, err := s.store.Load(ctx, state.Address())
	if err != nil {
		return state, err
	}
	s.progress.Note(view.Obeyed(verb, state, run.Events))
	carryOn := s.afterOrder
	if state.Origin.Workflow != "" {
		// Its checks are meant for a runner, and not for this machine.
		carryOn = s.engine.Conclude
		s.progress.Note("note: GitHub takes this up at the workflow's next scheduled run, or at `/loop status`")
	}
	if err := s.connect(ctx, state.Def); err != nil && state.Ending == nil {
		s.progress.Note("note: " + err.Error())
		return state, nil
	}
	return carryOn(ctx, state.Address())
}

// afterOrder does what is left to do for the work that exists, and then what is
// left for a run that has come to an ending.
func (s *repository) afterOrder(ctx context.Context, at loop.Address) (loop.State, error) {
	state, err := s.engine.Verify(ctx, at)
	if state.Ending == nil || state.Resting() || err != nil {
		return state, err
	}
	return s.engine.Tick(ctx, at)
}

// name is that of the run's definition.
func (o order) name() string { return cmp.Or(o.run.Origin.Name, spec.DefaultName) }

func set(ctx context.Context, o order) (loop.State, error) {
	return o.commands.Set(ctx, o.run.Address(), o.by, o.text, func(s loop.State) (spec.Definition, error) {
		file, found, err := o.fileOf(o.name())
		if !found && err == nil {
			err = command.Refusal("there is no " + spec.Dir + "/" + o.name() + ".yml to take up; write it, or change one limit with `set KEY VALUE`")
		}
		return s.Redefined(file, ""), err
	})
}

func retry(ctx context.Context, o order) (loop.State, error) {
	file, found, err := o.fileOf(o.name())
	if err != nil {
		return loop.State{}, err
	}
	started := loop.Started{Origin: o.run.Origin.Again(o.by.Name, 0), Definition: o.run.Regranted(o.text)}
	if found {
		started.Definition = o.run.Redefined(file, o.text)
	}
	started.Origin.Typed = started.Origin.Typed || o.text != ""
	if o.run.Origin.Workflow != "" && o.remote != "" {
		err = o.placeOnGitHub(ctx, &started)
	} else {
		err = o.placeLocally(ctx, &started)
	}
	if err != nil {
		return loop.State{}, err
	}
	return o.commands.Retry(ctx, o.run.ID, started)
}
