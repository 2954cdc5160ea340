package evidence

import (
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/verify/harness"
)

// newTests runs the commit's tests on the starting code, and records what that and the baseline prove.
func (q *inquiry) newTests(ctx context.Context, parts []part) error {
	tests := slices.Concat(q.Found.Resets, q.Found.Allowed)
	onStart := Answers{}
	if len(tests) > 0 && len(parts) > 0 {
		commit, err := q.without(ctx, parts)
		if err != nil {
			return err
		}
		if onStart, err = q.once(ctx, Probe{Commit: commit, Checks: q.bounded()}); onStart == nil || err != nil {
			q.outOfTime("whether the tests fail without the change")
			return err
		}
	}
	onlyAdded := len(q.Found.Allowed) == 0 && q.Guard.Additions(q.Found) != harness.NotOnlyAdded
	for _, c := range q.checks {
		wasRed, a := q.Baseline.Result(c.Name).Status == verdict.Failed, onStart[c.Name]
		switch needsNoCode := a.passed() || len(parts) == 0; {
		case q.verdict.Result(c.Name).Original:
		case wasRed && (!needsNoCode || onlyAdded || q.isFlaky(c) && len(q.Found.Allowed) == 0):
			q.evidence.Fixed = append(q.evidence.Fixed, testsOrName(c, q.Before[c.Name].FailedTests())...)
		case wasRed && len(q.Found.Allowed) == 0 && len(parts) > 0:
			q.doubt(verdict.ChangedTests, pathsOf(tests), "With the change to these files, %s passes on the starting code too, so it no longer notices what was wrong.", quoted(c.Name))
		case wasRed:
			q.note("%s passes with the changes to the tests alone.", quoted(c.Name))
		}
		if a.Status == verdict.Failed {
			q.added(c, a, wasRed, pathsOf(tests))
		}
	}
	return nil
}

// notBuilt matches the output of tests that could not run, because they use what is not there.
var notBuilt = lazyregexp.MustCompile(`(?im)ImportError|ModuleNotFound|NameError|undefined( reference|:)|implicit declaration|cannot find (symbol|module)|error\[E\d|(command )?not found$`)

// added records the tests that fail on the starting code, and did not at the baseline.
func (q *inquiry) added(c spec.Check, a Answer, wasRed bool, files []string) {
	old := q.Before[c.Name].FailedTests()
	names := slices.DeleteFunc(a.Shown.FailedTests(), func(name string) bool { return slices.Contains(old, name) })
	switch unbuilt := len(a.Shown.Failures()) > len(a.Shown.FailedTests()) || notBuilt.MatchString(a.Output); {
	case len(names) > 0:
		q.evidence.Added = append(q.evidence.Added, testsOrName(c, names)...)
	case wasRed:
	case unbuilt:
		q.note("Without the change, the tests of %s do not build or load. That shows that they use it, but not that they would notice a mistake.", quoted(c.Name))
	default:
		q.evidence.Added = append(q.evidence.Added, files...)
	}
}

// testsOrName returns the names of a check's tests, or else its own. Agents read the evidence, so a quiet check names no test.
func testsOrName(c spec.Check, tests []string) []string {
	if c.Quiet || len(tests) == 0 {
		return []string{c.Name}
	}
	return tests
}
