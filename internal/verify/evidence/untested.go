package evidence

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/verify/harness"
)

// untested lists the parts that can be taken away with every check still passing.
func (q *inquiry) untested(ctx context.Context, parts []part) error {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.kind == harness.Manifest || p.isRemark() })
	if len(parts) == 0 {
		return nil
	}
	if q.Baseline.Flaky() || slices.ContainsFunc(q.Def.Verify, func(c spec.Check) bool { return c.Metric != nil }) {
		q.note("Not probed: which parts no check notices, since one run cannot tell that of a flaky check or a metric.")
		return nil
	}
	// Notes and documents seldom matter to a check, so one run is likely to settle them all.
	prose := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.kind != harness.Prose })
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.kind == harness.Prose })
	groups := slices.Collect(slices.Chunk(parts, 1))
	// A stray new file is likelier to be untested than an edit is.
	slices.SortStableFunc(groups, func(a, b []part) int { return cmp.Compare(a[0].rank(), b[0].rank()) })
	if len(prose) > 0 {
		groups = slices.Insert(groups, 0, prose)
	}
	for i, group := range groups {
		commit, err := q.without(ctx, group)
		if err != nil {
			return err
		}
		answers, err := q.once(ctx, Probe{Commit: commit, Checks: q.bounded(), UntilFailure: true})
		if answers == nil || err != nil {
			q.note("Not probed, for lack of time: whether the checks notice %d of the change's %d parts.", len(groups)-i, len(groups))
			return err
		}
		for _, p := range group {
			if len(answers.failing(q.checks)) == 0 {
				q.evidence.Untested = append(q.evidence.Untested, p.String())
			}
		}
	}
	return nil
}

// rank puts whole files first, and then hunks from the longest down.
func (p part) rank() int {
	if p.hunk == nil {
		return math.MinInt
	}
	return -len(p.added()) - len(p.removed())
}
