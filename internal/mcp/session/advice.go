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
func (c *Coordinator) Diagnose(ctx context.Context, task string) (advise.Diagnosis, error) {
	d, err := c.adviser(c.Root, "diagnose").Diagnose(ctx, task)
	if err != nil {
		return d, InvalidArgument.With("%v", err)
	}
	return d, nil
}

// Evaluate says how any loop is going. One that this process has is charged for the advice.
func (c *Coordinator) Evaluate(ctx context.Context, id string) (advise.Evaluation, error) {
	h, err := c.load(id)
	if err != nil {
		return advise.Evaluation{}, err
	}
	e := c.adviser(h.Dir(), "evaluate").Evaluate(ctx, recordOf(h, time.Now()))
	e.Metrics.Attempts = h.Iterations
	if l := c.find(id); l != nil {
		_ = c.record(l, charge("evaluate", e.Spend())...) // the advice stands, even if the loop has ended since
	}
	return e, nil
}

// A Plan is a loop's plan, and what its revision changed.
type Plan struct {
	Plan    journal.Plan `json:"plan"`
	Changes []string     `json:"changes"`
	// Adjustment is what was added to max_iter: 0, or less.
	Adjustment int        `json:"max_iter_adjustment"`
	Left       *int       `json:"remaining_iterations"` // nil without max_iter
	Trend      loop.Trend `json:"trend"`
}

func planOf(h *journal.State, r loop.Revision) Plan {
	p := Plan{Plan: h.Plan(), Changes: append([]string{}, r.Changes...), Adjustment: -r.Cut, Trend: loop.TrendOf(h.Outcomes)}
	if left, bounded := h.Left(); bounded {
		p.Left = &left
	}
	return p
}

// Plan returns a loop's plan, which a model first revises if there is feedback.
func (c *Coordinator) Plan(ctx context.Context, id, feedback string) (Plan, error) {
	if feedback = strings.TrimSpace(output.Cut(c.Secrets.Redact(feedback), view.MaxNote)); feedback == "" {
		h, err := c.load(id)
		if err != nil {
			return Plan{}, err
		}
		return planOf(h, loop.Revision{}), nil
	}
	l, err := c.running(id)
	if err != nil {
		return Plan{}, err
	}
	if err := c.needModel(); err != nil {
		return Plan{}, err
	}
	h := l.state()
	plan, spend, unusable := c.adviser(h.Dir(), string(loop.Plan)).Revise(ctx, h, feedback)
	if err := c.record(l, charge("plan", spend)...); err != nil {
		return Plan{}, err
	}
	var f journal.Planned
	err = c.change(l, func(h *journal.State) ([]journal.Fact, error) {
		if unusable == nil {
			f, unusable = h.Revise(feedback, plan)
		}
		if unusable != nil {
			return nil, PlanRefused.With("the plan stands as it was: %v", unusable)
		}
		return []journal.Fact{f}, nil
	})
	return planOf(l.state(), f.Revision), err
}

// Hints are the parts of a suggestion that a person has settled.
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
func (c *Coordinator) Suggest(ctx context.Context, task string, hints Hints) (Suggestion, error) {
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
	adviser := c.adviser(c.Root, "suggest")
	drafted, err := adviser.Suggest(ctx, task, advise.Survey(os.DirFS(c.Root), ".", spec.Catalog{}), pins)
	if err != nil {
		return Suggestion{}, InvalidArgument.With("%v", err)
	}
	s := Suggestion{Source: drafted.Source}
	if s.Config, err = configOf(drafted.Definition); err != nil {
		return s, err
	}
	// The other notes on a definition are about keys that a config does not have.
	if s.Source == advise.FromModel {
		s.Notes = []string{"A model wrote this, and none of it has been run. Read its command before you use it."}
	} else {
		s.Notes = drafted.Notes[len(drafted.Notes)-1:]
	}
	if s.Config.Verifier.Type == foreign.Judge {
		s.Notes = append(s.Notes, "A judge verifies it. If a command can tell when the task is done, give that as hints.verifier_command.")
	} else if drafted.Definition.WhenGreen == spec.GreenWork {
		s.Notes = append(s.Notes, "The command may pass before the task is done. Make sure that it fails now.")
	}
	return s, nil
}
