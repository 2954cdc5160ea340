package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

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
		return at, s.resume(ctx, run.State, spec.Inline{})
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
	if err := s.resume(ctx, state, flags); err != nil {
		return state.Address(), err
	}
	return state.Address(), errors.Join(s.trigger(ctx, state), s.followHead(ctx, state))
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
	if (len(flags.Verify) > 0 || flags.AgentRun != "") && s.clone.InSubfolder(ctx) {
		s.progress.Note("note: commands run at the top of the repository, not in this folder; begin one with `cd FOLDER &&` if it must")
	}
	if dirty, _ := s.clone.Dirty(ctx, spec.Dir); dirty {
		s.progress.Note("note: the run starts from HEAD (" + view.Short(started.Base.SHA) + "), without your uncommitted changes")
	}
	return started, nil
}

// resume readies an existing run for a tick.
func (s *session) resume(ctx context.Context, state loop.State, flags spec.Inline) error {
	if state.Ending != nil {
		if state.Live() && s.checkResumable(state, flags) != nil {
			s.progress.Note(fmt.Sprintf("note: the flags change nothing, as %s waits for your answer; `looptick cancel %s` makes way for a new run", state.Name(), state.ID))
		}
		return nil
	}
	return errors.Join(s.checkResumable(state, flags), s.connect(ctx, state.Def))
}

// trigger wakes a watching run, and has it look at HEAD.
func (s *session) trigger(ctx context.Context, state loop.State) error {
	if state.Ending != nil || state.Waiting(time.Now()).For != loop.ForTrigger || state.Origin.PR != 0 {
		return nil
	}
	head, err := s.head(ctx)
	if err == nil {
		_, err = s.desk.Nudge(ctx, state.Address(), loop.Trigger{}, head)
	}
	return err
}

// followHead deals with what a person has committed since a local run began. If that
// has made an escalated run needless, it ends. Any other run is left on its base.
func (s *session) followHead(ctx context.Context, state loop.State) error {
	if !state.Live() || state.Origin.Workflow != "" || state.IsChild() || state.Observes() || state.Waiting(time.Now()).For == loop.ForTrigger {
		return nil
	}
	head, err := s.head(ctx)
	// Another branch may be green only because it lacks the test.
	if err != nil || head.SHA == state.Base.SHA || !s.clone.Builds(ctx, state.Base.SHA) {
		return err
	}
	if state.EndsOnGreen() && !state.Seen(head.SHA) {
		if state, err = s.lookAt(ctx, state, head); err != nil || !state.Live() {
			return err
		}
	}
	s.progress.Note(fmt.Sprintf("note: %s builds on %s, without your later commits; `looptick retry %s` starts from HEAD", state.Name(), view.Short(state.Base.SHA), state.ID))
	return nil
}

func (s *session) lookAt(ctx context.Context, state loop.State, head loop.Commit) (loop.State, error) {
	if err := s.connect(ctx, state.Def); err != nil {
		s.progress.Note("note: " + err.Error())
		return state, nil
	}
	state, err := s.desk.Nudge(ctx, state.Address(), loop.Trigger{}, head)
	if err != nil {
		return state, err
	}
	return s.engine.LookAtBase(ctx, state)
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

func (s *session) head(ctx context.Context) (head loop.Commit, err error) {
	if head.SHA, err = s.clone.Head(ctx); err == nil {
		head.Tree, err = s.store.Repo.TreeOf(head.SHA)
	}
	return head, err
}
