package evidence

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// newFlakes looks into each check that failed once on the result and then passed. One failure may be the project's own
// rare flake. A second, where the starting commit shows none, points at the change.
func (q *inquiry) newFlakes(ctx context.Context, _ []part) error {
	began := time.Now()
	defer func() { q.usual = q.usual.Add(time.Since(began)) }() // These runs have all of evidence-time.
	for _, c := range q.checks {
		if !q.verdict.Result(c.Name).Flaky || q.Baseline.Result(c.Name).Status != verdict.Passed {
			continue
		}
		if again, err := q.everFails(ctx, c, q.Judged); err != nil {
			return err
		} else if !again {
			continue
		}
		if before, err := q.everFails(ctx, c, q.Base); err != nil {
			return err
		} else if before {
			q.note("%s also fails sometimes on the starting commit.", quoted(c.Name))
		} else {
			q.doubt(verdict.Luck, nil, "%s failed twice on this commit and never on the starting one, so the change may have made it flaky.", quoted(c.Name))
		}
	}
	return nil
}

// everFails reports whether a check fails on a commit in a few runs, as far as those fit in the time.
func (q *inquiry) everFails(ctx context.Context, c spec.Check, commit string) (bool, error) {
	for range usualRuns {
		answers, err := q.run(ctx, q.Runner, Probe{Commit: commit, Checks: upTo(q.checks, c)})
		if answers == nil || err != nil {
			return false, err
		}
		if answers[c.Name].Status != verdict.Passed {
			return true, nil
		}
	}
	return false, nil
}
