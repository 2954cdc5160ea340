package verify

import (
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
)

// untouched names the checks that last passed, and whose paths a commit leaves as the best commit has them.
// A second pass spares none, because it may be the first to see an earlier attempt's changes to their tests.
func (v *verification) untouched(ctx context.Context, commit string) (map[string]bool, error) {
	spared := func(c spec.Check) bool { return len(c.Paths) > 0 && v.Best.Result(c.Name).LastPassed() }
	names := map[string]bool{}
	if v.Baseline == nil || v.BestCommit == "" || commit != v.Commit || !slices.ContainsFunc(v.Def.Verify, spared) {
		return names, nil
	}
	changes, err := v.Workspace.Repo.Diff(ctx, v.BestCommit, commit)
	var changed []string
	for _, change := range changes {
		changed = append(changed, change.Path)
	}
	for _, c := range v.Def.Verify {
		names[c.Name] = spared(c) && c.Ignores(changed)
	}
	return names, err
}

// inOrder moves the checks that may be skipped to the end, where it is known whether another has failed.
func inOrder(checks []spec.Check, untouched map[string]bool) []spec.Check {
	rank := func(c spec.Check) int {
		switch {
		case untouched[c.Name]:
			return 2
		case c.Every > 1:
			return 1
		default:
			return 0
		}
	}
	return slices.SortedStableFunc(slices.Values(checks), func(a, b spec.Check) int { return rank(a) - rank(b) })
}
