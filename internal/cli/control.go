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

// A controlRequest is a person's command for a run, with the text that follows the run's id.
type controlRequest struct {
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
		var onlyFailed bool
		cmd := a.onRun(string(verb.Verb)+" "+verb.Usage, verb.Summary, func(ctx context.Context, s *repository, run store.Run, words []string) error {
			if verb.Verb == command.Plan {
				return s.plan(ctx, run.State, words)
			}
			if onlyFailed {
				words = append([]string{command.OnlyFailed}, words...)
			}
			state, err := s.runCommand(ctx, verb.Verb, run.State, words)
			if err == nil {
				_, err = s.show(ctx, state.Address())
			}
			return err
		})
		if a.jsonFlag(cmd); verb.Verb == command.Retry {
			cmd.Flags().BoolVar(&onlyFailed, "failed", false, "in a campaign, try only the failed items again; any words are guidance for them")
		}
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

// runCommand applies a command to a run, and does the work that follows, but makes no new attempt.
func (s *repository) runCommand(ctx context.Context, verb command.Verb, state loop.State, words []string) (loop.State, error) {
	if err := s.beforeWriting(ctx); err != nil {
		return state, err
	}
	o := controlRequest{s, state, command.Sender{Name: s.person(ctx)}, strings.Join(words, " ")}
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
	proceed := s.afterCommand
	if state.Origin.Workflow != "" {
		// The run's checks belong on a GitHub runner, so they are not run on this machine.
		proceed = s.engine.Conclude
		s.progress.Note("note: GitHub takes this up at the workflow's next scheduled run, or at `/loop status`")
	}
	if err := s.connect(ctx, state.Def); err != nil && state.Ending == nil {
		s.progress.Note("note: " + err.Error())
		return state, nil
	}
	return proceed(ctx, state.Address())
}

// afterCommand verifies the run's existing work, and ticks once more if the run then has an ending to carry out.
func (s *repository) afterCommand(ctx context.Context, at loop.Address) (loop.State, error) {
	state, err := s.engine.Verify(ctx, at)
	if state.Ending == nil || state.Resting() || err != nil {
		return state, err
	}
	return s.engine.Tick(ctx, at)
}

func (o controlRequest) name() string { return cmp.Or(o.run.Origin.Name, spec.DefaultName) }

// today returns the run's definition, updated from its file in the working tree.
func (o controlRequest) today(s loop.State) (spec.Definition, error) {
	file, found, err := o.fileOf(o.name())
	if !found && err == nil {
		err = command.Refusal("there is no " + spec.Dir + "/" + o.name() + ".yml to take up; write it, or change one limit with `set KEY VALUE`")
	}
	return s.Redefined(file, ""), err
}

func (o controlRequest) retry(ctx context.Context) (loop.State, error) {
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
