package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/view"
)

// begin returns the address of the run to tick. It starts a new run if wanted returns true for the latest one.
func (s *repository) begin(ctx context.Context, name string, flags spec.Inline, wanted func(latest loop.State) bool) (loop.Address, error) {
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
		return at, s.resume(ctx, run.State, spec.Inline{})
	}
	latest, err := s.store.Load(ctx, at)
	state := latest.State
	if err == nil && !s.observing && state.FailedToBegin() {
		if state, err = s.restartOnNewHead(ctx, state, flags); err != nil {
			return at, err
		}
	}
	if err == nil && wanted(state) {
		if state, err = s.start(ctx, at.ID, flags); err == nil {
			return state.Address(), nil
		}
	}
	if err != nil && !errors.Is(err, command.ErrLive) {
		return at, err
	}
	if err := s.resume(ctx, state, flags); err != nil {
		return state.Address(), err
	}
	return state.Address(), errors.Join(s.trigger(ctx, state), s.followHead(ctx, state))
}

func (s *repository) start(ctx context.Context, name string, flags spec.Inline) (loop.State, error) {
	started, err := s.startEvent(ctx, name, flags)
	if err != nil {
		return loop.State{}, err
	}
	if err := cmp.Or(s.connect(ctx, started.Definition), s.engine.Site.Check()); err != nil {
		return loop.State{}, err
	}
	state, err := s.commands.Start(ctx, name, started)
	if err != nil {
		return state, err
	}
	for _, warning := range state.Def.Warnings() {
		s.progress.Note("warning: " + warning)
	}
	return state, nil
}

func (s *repository) startEvent(ctx context.Context, name string, flags spec.Inline) (started loop.Started, err error) {
	if started.Base, err = s.head(ctx); err != nil {
		return started, err
	}
	if started.Definition, err = s.definition(name, flags); err != nil {
		return started, err
	}
	started.Origin = loop.Origin{By: s.person(ctx), Name: name, Typed: flags.Goal != "", Sample: s.sample}
	if s.sample > 0 && !started.Definition.IsCampaign() {
		return started, errors.New("--sample is for a definition with `each`")
	}
	if started.Definition.Tolerant() {
		started.Origin.Upstream = s.clone.BaseBranch(ctx)
	}
	if (len(flags.Verify) > 0 || flags.AgentRun != "") && s.clone.Folder(ctx) != "." {
		s.progress.Note("note: commands run at the top of the repository, not in this folder; begin one with `cd FOLDER &&` if it must")
	}
	if dirty, _ := s.clone.Dirty(ctx, spec.Dir); dirty {
		s.progress.Note("note: the run starts from HEAD (" + view.Short(started.Base.SHA) + "), without your uncommitted changes")
	}
	return started, nil
}

func (s *repository) resume(ctx context.Context, state loop.State, flags spec.Inline) error {
	if s.sample != 0 && s.sample != state.Origin.Sample && state.Live() {
		return fmt.Errorf("%s is live, and is not that sample; resume it without --sample, or end it with `looptick cancel %s`", state.Name(), state.ID)
	}
	if state.Ending != nil && state.Reason() != loop.ReasonItems {
		if state.Live() && s.checkResumable(state, flags) != nil {
			s.progress.Note(fmt.Sprintf("note: the flags change nothing, as %s waits for your answer; `looptick cancel %s` makes way for a new run", state.Name(), state.ID))
		}
		return nil
	}
	return errors.Join(s.checkResumable(state, flags), s.connect(ctx, state.Def))
}

// checkResumable refuses to resume a run whose definition differs from what the flags ask for.
func (s *repository) checkResumable(state loop.State, flags spec.Inline) error {
	asked, err := flags.Over(state.Def)
	asked.Goal = s.secrets.Redact(asked.Goal)
	if err == nil && !reflect.DeepEqual(asked.Resolved(), state.Def.Resolved()) {
		return fmt.Errorf("%s is live, and was started with other settings; resume it without the flags, or end it with `looptick cancel %s`", state.Name(), state.ID)
	}
	return err
}
