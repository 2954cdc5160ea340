package session

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/view"
)

// Diagnose says whether a task suits a loop.
func (s *Session) Diagnose(ctx context.Context, task string) (advise.Diagnosis, error) {
	d, err := s.adviser(s.Root, "diagnose").Diagnose(ctx, task)
	if err != nil {
		return d, InvalidArgument.With("%v", err)
	}
	return d, nil
}

// Evaluate says how a loop is going. If this process owns the loop, the cost of the advice is charged
// to it.
func (s *Session) Evaluate(ctx context.Context, id string) (advise.Evaluation, error) {
	st, err := s.load(id)
	if err != nil {
		return advise.Evaluation{}, err
	}
	e := s.adviser(st.Dir(), "evaluate").Evaluate(ctx, recordOf(s.current(ctx, st), time.Now()))
	e.Metrics.Attempts = st.Iterations
	if l := s.find(id); l != nil {
		_ = s.record(l, charge("evaluate", e.Spend())...) // the advice is still useful if the loop has ended meanwhile
	}
	return e, nil
}

// A Plan is a loop's plan, and what its revision changed.
type Plan struct {
	Plan    journal.Plan `json:"plan"`
	Changes []string     `json:"changes"`
	// Adjustment is the change to max_iter, which is never positive.
	Adjustment int        `json:"max_iter_adjustment"`
	Left       *int       `json:"remaining_iterations"` // nil without max_iter
	Trend      loop.Trend `json:"trend"`
}

func planOf(st *journal.State, r loop.Revision) Plan {
	p := Plan{Plan: st.Plan(), Changes: append([]string{}, r.Changes...), Adjustment: -r.Cut, Trend: loop.TrendOf(st.Outcomes)}
	if left, bounded := st.IterationsLeft(); bounded {
		p.Left = &left
	}
	return p
}

// Plan returns a loop's plan, which a model first revises if there is feedback.
func (s *Session) Plan(ctx context.Context, id, feedback string) (Plan, error) {
	if feedback = strings.TrimSpace(output.Cut(s.Secrets.Redact(feedback), view.MaxNote)); feedback == "" {
		st, err := s.load(id)
		if err != nil {
			return Plan{}, err
		}
		return planOf(st, loop.Revision{}), nil
	}
	l, err := s.running(id)
	if err != nil {
		return Plan{}, err
	}
	if err := s.needModel(); err != nil {
		return Plan{}, err
	}
	st := l.state()
	plan, spend, unusable := s.adviser(st.Dir(), string(loop.Plan)).Revise(ctx, st, feedback)
	if err := s.record(l, charge("plan", spend)...); err != nil {
		return Plan{}, err
	}
	var f journal.Planned
	err = s.change(l, func(st *journal.State) ([]journal.Fact, error) {
		if unusable == nil {
			f, unusable = st.Revise(feedback, plan)
		}
		if unusable != nil {
			return nil, PlanRefused.With("the plan stands as it was: %v", unusable)
		}
		return []journal.Fact{f}, nil
	})
	return planOf(l.state(), f.Revision), err
}

// Hints are the parts of a suggestion that a person has already chosen.
type Hints struct {
	Command string `json:"verifier_command,omitempty"`
	MaxIter *int   `json:"max_iter,omitempty"`
}

// A Suggestion is a valid config for a task.
type Suggestion struct {
	Config foreign.StartConfig `json:"config"`
	Source advise.Source       `json:"source"`
	Notes  []string            `json:"notes,omitempty"`
}

// Suggest drafts a config, as `looptick suggest` drafts a definition.
func (s *Session) Suggest(ctx context.Context, task string, hints Hints) (Suggestion, error) {
	var pins advise.Pins
	if strings.TrimSpace(hints.Command) != "" {
		pins.Verify = []string{hints.Command}
	}
	if hints.MaxIter != nil {
		if *hints.MaxIter < 1 {
			return Suggestion{}, InvalidArgument.With("hints.max_iter must be above 0")
		}
		pins.Attempts = strconv.Itoa(*hints.MaxIter)
	}
	adviser := s.adviser(s.Root, "suggest")
	drafted, err := adviser.Suggest(ctx, task, advise.Survey(os.DirFS(s.Root), ".", spec.Catalog{}), pins)
	if err != nil {
		return Suggestion{}, InvalidArgument.With("%v", err)
	}
	out := Suggestion{Source: drafted.Source}
	if out.Config, err = configOf(drafted.Definition); err != nil {
		return out, err
	}
	// Most of the draft's notes concern keys that only a definition has, so they are left out.
	if out.Source == advise.FromModel {
		out.Notes = []string{"A model wrote this, and none of it has been run. Read its command before you use it."}
	} else {
		out.Notes = drafted.Notes[len(drafted.Notes)-1:]
	}
	if out.Config.Verifier.Type == foreign.Judge {
		out.Notes = append(out.Notes, "A judge verifies it. If a command can tell when the task is done, give that as hints.verifier_command.")
	} else if drafted.Definition.WhenGreen == spec.GreenWork {
		out.Notes = append(out.Notes, "The command may pass before the task is done. Make sure that it fails now.")
	}
	return out, nil
}
