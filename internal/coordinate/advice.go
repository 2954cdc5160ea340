package coordinate

import (
	"context"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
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
	e := c.adviser(h.Dir(), "evaluate").Evaluate(ctx, advise.HostedRecord(h, time.Now()))
	e.Metrics.Attempts = h.Iterations
	if l := c.find(id); l != nil {
		_ = c.record(l, charge("evaluate", e.Spend())...) // the advice stands, even if the loop has ended since
	}
	return e, nil
}

// A Plan is a loop's plan, and what its revision changed.
type Plan struct {
	Plan    loop.HostPlan `json:"plan"`
	Changes []string      `json:"changes"`
	// Adjustment is what was added to max_iter: 0, or less.
	Adjustment int        `json:"max_iter_adjustment"`
	Left       *int       `json:"remaining_iterations"` // nil without max_iter
	Trend      loop.Trend `json:"trend"`
}

func planOf(h *loop.Hosted, r loop.Revision) Plan {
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
	var f loop.Planned
	err = c.change(l, func(h *loop.Hosted) ([]loop.Fact, error) {
		if unusable == nil {
			f, unusable = h.Revise(feedback, plan)
		}
		if unusable != nil {
			return nil, PlanRefused.With("the plan stands as it was: %v", unusable)
		}
		return []loop.Fact{f}, nil
	})
	return planOf(l.state(), f.Revision), err
}
