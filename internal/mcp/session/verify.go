package session

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/verify/check"
)

// turn records an action and what goes with it. If the verifier is due, it counts
// as pending from here on, and the state that it must be given is returned.
func (c *Coordinator) turn(l *owned, facts ...journal.Fact) (due *journal.State, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := c.store(l, facts); err != nil || !l.log.Due() {
		return nil, err
	}
	l.pending++
	return l.log.Copy(), nil
}

// verify runs the verifier on what turn returned, and records its answer. There
// is none if ctx or the loop ended first, or the verifier was replaced meanwhile.
func (c *Coordinator) verify(ctx context.Context, l *owned, due *journal.State) (answer *verdict.Result, err error) {
	ctx, cancel := l.during(ctx)
	defer cancel()
	var r verdict.Result
	var spend verdict.Spend
	if due.Config.Verifier.Type == foreign.Judge {
		r, spend = c.judge(ctx, l, due)
	} else {
		r = c.command(ctx, due)
	}

	l.mu.Lock()
	l.pending--
	facts := charge("judge", spend)
	if ctx.Err() == nil && l.log.Edition == due.Edition {
		answer, facts = &r, append(facts, l.log.Assess(due.Iterations, r))
	}
	if !l.released {
		err = c.store(l, facts)
	}
	l.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return answer, c.condense(l)
}

func charge(what string, spend verdict.Spend) []journal.Fact {
	if spend == (verdict.Spend{}) {
		return nil
	}
	return []journal.Fact{journal.Charged{For: what, Spend: spend}}
}

func (c *Coordinator) failure(asked spec.Check, cause string) verdict.Result {
	return verdict.Result{Name: asked.Name, Status: verdict.Failed, Cause: output.Cut(c.Secrets.Redact(cause), 600)}
}

func (c *Coordinator) command(ctx context.Context, h *journal.State) verdict.Result {
	asked := h.Config.Check()
	if err := isFolder(h.Opened); err != nil {
		return c.failure(asked, err.Error())
	}
	a, err := check.AsPerson(h.Dir(), c.Environ, c.Secrets).Run(ctx, asked, check.Past{})
	if err != nil {
		return c.failure(asked, "it could not be run: "+err.Error())
	}
	// With no tree to compare, the count of tests is what shows a trend.
	if passed, failed, skipped := a.Shown.Counts(); passed+failed > 0 {
		a.Tests = &verdict.Tests{Passed: passed, Failed: failed, Skipped: skipped}
	}
	return a.Result
}

func (c *Coordinator) judge(ctx context.Context, l *owned, h *journal.State) (verdict.Result, verdict.Spend) {
	asked := h.Config.Check()
	if err := c.canJudge(h.Config); err != nil {
		return c.failure(asked, string(SamplingUnsupported)+": "+err.Error()), verdict.Spend{}
	}
	select {
	case l.judges <- struct{}{}:
		defer func() { <-l.judges }()
	case <-ctx.Done():
		return verdict.Result{}, verdict.Spend{}
	}
	ctx, cancel := context.WithTimeout(ctx, asked.Timeout.Std())
	defer cancel()
	began := time.Now()
	r, spend, err := c.adviser(h.Dir(), "judge").Judge(ctx, h)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		r = c.failure(asked, "timed out after "+asked.Timeout.String())
	} else if err != nil {
		r = c.failure(asked, "the judge gave no verdict: "+err.Error())
	}
	r.Took = spec.Duration(time.Since(began).Round(time.Millisecond))
	return r, spend
}

// condense writes a summary if one is due: a model's in the background, or else the rule's.
func (c *Coordinator) condense(l *owned) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released || l.summing || !l.log.SummaryDue() {
		return nil
	}
	h := l.log.Copy()
	adviser := c.adviser(h.Dir(), "condense")
	if adviser.Model == nil {
		return c.store(l, []journal.Fact{ruleSummary(h)})
	}
	l.summing = true
	c.background.Go(func() {
		summary, spend := adviser.Summarize(l.life, h)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.summing = false
		_ = c.store(l, append(charge("summary", spend), summary)) // the loop has ended, or is errored now
	})
	return nil
}
