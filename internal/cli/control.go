package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/view"
)

// An order is a person's command for a run, with the words that follow its id.
type order struct {
	*session
	run  loop.State
	by   control.Sender
	text string
}

func (a *app) controlCommands() []*cobra.Command {
	const alone = ""
	return []*cobra.Command{
		a.ordering("cancel ID", "End a live run, and stop its agent", alone, func(ctx context.Context, o order) (loop.State, error) {
			return o.desk.Cancel(ctx, o.run.Address(), o.by)
		}),
		a.ordering("approve ID", "Accept the change that waits for a review", alone, func(ctx context.Context, o order) (loop.State, error) {
			return o.desk.Approve(ctx, o.run.Address(), o.by)
		}),
		a.ordering("reject ID REASON", "Turn down the change that waits for a review, and tell the agent why", "a reason", func(ctx context.Context, o order) (loop.State, error) {
			return o.desk.Reject(ctx, o.run.Address(), o.by, o.text)
		}),
		a.ordering("continue ID [N] [GUIDANCE]", "Give an escalated run N more attempts, and your guidance", "any guidance", func(ctx context.Context, o order) (loop.State, error) {
			return o.desk.Continue(ctx, o.run.Address(), o.by, o.text)
		}),
		a.ordering("retry ID [GOAL]", "Cancel a run, and start a new one from today's definition", "any new goal", retry),
		a.ordering("force-pass ID REASON", "Override the checks, and deliver the best work unverified", "a reason", func(ctx context.Context, o order) (loop.State, error) {
			return o.desk.ForcePass(ctx, o.run.Address(), o.by, o.text)
		}),
		a.ordering("pause ID", "Let a run finish the work under way, and start no more", alone, func(ctx context.Context, o order) (loop.State, error) {
			return o.desk.Pause(ctx, o.run.Address(), o.by)
		}),
		a.ordering("resume ID", "End a pause", alone, func(ctx context.Context, o order) (loop.State, error) {
			return o.desk.Resume(ctx, o.run.Address(), o.by)
		}),
		a.ordering("set ID {KEY VALUE | agent NAME | definition}", "Change a live run's agent or one of its limits, or take up its file as it is now", "a limit with its value, agent with a name, or the word definition", set),
		a.ordering("council ID", "Have agents read an escalated run's evidence, and advise you", alone, func(ctx context.Context, o order) (loop.State, error) {
			return o.desk.Council(ctx, o.run.Address(), o.by)
		}),
		a.ordering("plan ID [FEEDBACK]", "Show a run's plan, or have it revised by your feedback", "any feedback", func(ctx context.Context, o order) (loop.State, error) {
			return o.desk.Replan(ctx, o.run.Address(), o.by, o.text)
		}),
	}
}

// ordering makes a command that changes a run, does what follows from that short
// of a new attempt, and shows the result. takes says what may follow the id.
func (a *app) ordering(use, short, takes string, give func(context.Context, order) (loop.State, error)) *cobra.Command {
	verb, _, _ := strings.Cut(use, " ")
	cmd := a.onRun(use, short, func(ctx context.Context, s *session, run store.Run, rest []string) error {
		if verb == "plan" && len(rest) == 0 {
			return s.printPlan(run.State)
		}
		if err := s.beforeWriting(ctx); err != nil {
			return err
		}
		state, err := give(ctx, order{s, run.State, control.Sender{Name: s.person(ctx)}, strings.Join(rest, " ")})
		if err != nil {
			return err
		}
		if run, err = s.store.Load(ctx, state.Address()); err != nil {
			return err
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
		} else if state, err = carryOn(ctx, state.Address()); err != nil {
			return err
		}
		if verb == "plan" {
			return s.showRevision(state)
		}
		_, err = s.show(ctx, state.Address())
		return err
	})
	if takes != "" {
		least := 1
		if !strings.Contains(use, "[") {
			least = 2
		}
		cmd.Args = arguments(least, math.MaxInt, "a loop's id and "+takes)
	}
	a.jsonFlag(cmd)
	return cmd
}

func (s *session) printPlan(state loop.State) error {
	if s.json {
		return json.NewEncoder(s.stdout).Encode(view.SummarizePlan(state, view.Summarize(state, time.Now())))
	}
	_, err := fmt.Fprintln(s.stdout, view.LogText(view.Plan(state)))
	return err
}

func (s *session) showRevision(state loop.State) error {
	s.progress.Stop()
	if last := state.Latest(loop.Revise); !state.Revising() && last != nil && last.Revision == nil {
		s.exit = exitNotDone
	}
	s.progress.Note(state.Name() + " · " + view.Title(state, time.Now()))
	return s.printPlan(state)
}

// afterOrder does what is left to do for the work that exists, and then what is
// left for a run that has come to an ending.
func (s *session) afterOrder(ctx context.Context, at loop.Address) (loop.State, error) {
	state, err := s.engine.Verify(ctx, at)
	if state.Ending == nil || state.Resting() || err != nil {
		return state, err
	}
	return s.engine.Tick(ctx, at)
}

// today returns a run's definition from the working tree. A loop that has no
// file keeps the one that its flags or inputs gave it.
func (o order) today(goal string) (spec.Definition, error) {
	catalog, err := catalogIn(o.clone.Top)
	name := cmp.Or(o.run.Origin.Name, spec.DefaultName)
	def := o.run.Def
	if err == nil && catalog.Has(name) {
		def, _, err = catalog.Load(name)
		if goal == "" && (o.run.Origin.Typed || def.Goal == "") {
			goal = o.run.Def.Goal
		}
		if def.Agent.String() == "" {
			def.Agent, def.Next = o.run.Def.Agent, o.run.Def.Next
		}
		if len(def.Verify) == 0 {
			def.Verify = o.run.Def.Verify
		}
	} else if in, found, foreignErr := o.foreignLoop(name); found {
		def, err = in.Definition, foreignErr
		def.Agent = o.run.Def.Agent
	} else {
		def.Limits = o.run.Granted()
	}
	if goal != "" || o.run.Origin.Issue != 0 {
		def = def.WithGoal(cmp.Or(goal, def.Goal))
	}
	return def, err
}

func set(ctx context.Context, o order) (loop.State, error) {
	return o.desk.Set(ctx, o.run.Address(), o.by, o.text, func(loop.State) (spec.Definition, error) {
		name := cmp.Or(o.run.Origin.Name, spec.DefaultName)
		if catalog, err := catalogIn(o.clone.Top); err == nil && !catalog.Has(name) && !o.hasForeignLoop(name) {
			return spec.Definition{}, control.Refusal("there is no .github/loops/" + name + ".yml to take up; write it, or change one limit with `set KEY VALUE`")
		}
		return o.today("")
	})
}

func retry(ctx context.Context, o order) (_ loop.State, err error) {
	started := loop.Started{Origin: o.run.Origin.Again(o.by.Name, 0)}
	started.Origin.Typed = started.Origin.Typed || o.text != ""
	if started.Definition, err = o.today(o.text); err != nil {
		return loop.State{}, err
	}
	if started.Base, err = o.headOf(ctx, started.Origin.Follows()); err != nil {
		return loop.State{}, err
	}
	if started.Definition.Tolerant() {
		started.Origin.Upstream = o.clone.BaseBranch(ctx)
	}
	return o.desk.Retry(ctx, o.run.ID, started)
}

// headOf returns the head of a branch where the state is, or else HEAD.
func (s *session) headOf(ctx context.Context, branch string) (loop.Commit, error) {
	if branch == "" {
		return s.head(ctx)
	}
	sha, err := s.store.Resolve(ctx, branch)
	if sha == "" && err == nil {
		err = control.Refusal("the branch " + branch + ", which the run worked on, is gone")
	}
	if err != nil {
		return loop.Commit{}, err
	}
	return s.store.Commit(ctx, sha)
}
