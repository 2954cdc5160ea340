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

// controlCommands returns a command for each verb that changes a run.
func (a *app) controlCommands() (all []*cobra.Command) {
	for _, verb := range command.Verbs {
		if verb.Apply == nil {
			continue
		}
		cmd := a.onRun(string(verb.Verb)+" "+verb.Usage, verb.Summary, func(ctx context.Context, s *repository, run store.Run, words []string) error {
			if verb.Verb == command.Plan {
				return s.plan(ctx, run.State, words)
			}
			state, err := s.runCommand(ctx, verb.Verb, run.State, words)
			if err == nil {
				_, err = s.show(ctx, state.Address())
			}
			return err
		})
		a.jsonFlag(cmd)
		switch verb.Args {
		case command.OptionalText:
			takeWords(cmd, 1, verb.TextName)
		case command.RequiredText:
			takeWords(cmd, 2, verb.TextName)
		}
		all = append(all, cmd)
	}
	return all
}

// takeWords lets a command take free text after the id. least counts the id too.
func takeWords(cmd *cobra.Command, least int, what string) {
	cmd.Args = arguments(least, math.MaxInt, "a loop's id and "+what)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageError(cmd, fmt.Errorf("%w; if it is one of your words, put them in quotes, or after --", err))
	})
}

// runCommand changes a run, and does what follows from that short of a new attempt.
func (s *repository) runCommand(ctx context.Context, verb command.Verb, state loop.State, words []string) (loop.State, error) {
	if err := s.beforeWriting(ctx); err != nil {
		return state, err
	}
	o := order{s, state, command.Sender{Name: s.person(ctx)}, strings.Join(words, " ")}
	state, err := s.commands.Apply(ctx, verb, command.Input{
		Run: state, By: o.by, Text: o.text, Today: o.today,
		Restart: func() (loop.State, error) { return o.retry(ctx) },
	})
	if err != nil {
		return state, err
	}
	run, err := s.store.Load(ctx, state.Address())
	if err != nil {
		return state, err
	}
	s.progress.Note(view.Confirmation(string(verb), state, run.Events))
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

// today returns a run's definition as its file in the working tree now has it.
func (o order) today(s loop.State) (spec.Definition, error) {
	file, found, err := o.fileOf(o.name())
	if !found && err == nil {
		err = command.Refusal("there is no " + spec.Dir + "/" + o.name() + ".yml to take up; write it, or change one limit with `set KEY VALUE`")
	}
	return s.Redefined(file, ""), err
}

func (o order) retry(ctx context.Context) (loop.State, error) {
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
