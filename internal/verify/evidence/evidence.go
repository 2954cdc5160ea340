// Package evidence finds out why the checks pass, by running them on other commits: the starting one, and the result
// with parts of it taken away. It grades the result, and never changes it.
package evidence

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/verify/guard"
	"github.com/looptick/looptick/internal/verify/harness"
	"github.com/looptick/looptick/internal/verify/testreport"
)

// A Case is a commit on which the local checks pass.
type Case struct {
	Runner Runner
	Repo   *git.Repo
	Guard  *guard.Guard
	Found  guard.Findings
	Def    spec.Definition

	// Judged is Commit with the tests that decided its verdict, which are the starting commit's if they could be.
	Base, Commit, Judged string
	Baseline             verdict.Verdict
	// Before holds the tests that each check showed at the baseline.
	Before map[string]testreport.TestSet
	// Took is how long one run of the checks took, with its checkout.
	Took time.Duration
}

// maxListed bounds each list of the evidence.
const maxListed = 20

// An inquiry is a case while it is being probed.
type inquiry struct {
	Case
	*budget
	verdict  verdict.Verdict
	evidence verdict.Evidence
	// checks are those that can be probed, and red those of them that failed at the baseline.
	checks, red []spec.Check
	// seen holds the runs so far by their tree, so that no tree is paid for twice.
	seen map[string]Answers
	// moves has the new path of each file that the work has renamed.
	moves map[string]string
	// suspects are the supporting parts without which the dependent checks fail.
	suspects  []harness.Support
	dependent []spec.Check
	// incomplete says that a probe on which the grade depends did not fit in the time.
	incomplete bool
}

// Gather returns the verdict with its evidence. If a flaky check still fails, it returns that failure instead.
func Gather(ctx context.Context, c Case, passed verdict.Verdict) (verdict.Verdict, error) {
	q := &inquiry{Case: c, budget: newBudget(c.Def.Limits.ProbeTime(), c.Took), verdict: passed, seen: map[string]Answers{}}
	q.choose()
	parts, err := q.split(ctx)
	if err != nil {
		return passed, err
	}
	if len(q.checks) > 0 && len(c.Found.Changed) > 0 {
		if stillFails, err := q.steadiness(ctx); stillFails || err != nil {
			return q.verdict, err
		}
		// The probes come in the order of how much they tell.
		for _, probe := range []func(context.Context, []part) error{q.newFlakes, q.cause, q.newTests, q.blame, q.untested} {
			if err := probe(ctx, parts); err != nil {
				return passed, err
			}
		}
	}
	return q.graded(), nil
}

// choose picks the checks to probe, and notes those that cannot be.
func (q *inquiry) choose() {
	var others, elsewhere []string
	for _, c := range q.Def.Verify {
		before, now := q.Baseline.Result(c.Name), q.verdict.Result(c.Name)
		switch {
		case c.Metric != nil:
			// A gain has been measured twice already.
			if others = append(others, c.Name); now.Ahead(c, before) {
				q.evidence.Fixed = append(q.evidence.Fixed, c.Name)
			}
		case c.Kind() == spec.KindJudge, c.Kind() == spec.KindManual:
		case !c.Local() || c.External():
			others = append(others, c.Name)
		case before.Status == verdict.Failed:
			q.checks, q.red = append(q.checks, c), append(q.red, c)
		case before.Status == verdict.Passed && c.Ignores(q.Found.Changed):
			elsewhere = append(elsewhere, c.Name)
		default:
			q.checks = append(q.checks, c)
		}
		if now.Flaky {
			q.note("%s failed once on this commit, and passed when it ran again.", quoted(c.Name))
		}
	}
	if len(elsewhere) > 0 {
		q.note("Not probed, since the change lies outside their paths: %s.", quoted(elsewhere...))
	}
	if len(others) > 0 {
		q.note("Not probed, since only commands and files can be: %s.", quoted(others...))
	}
}

func (q *inquiry) graded() verdict.Verdict {
	e := &q.evidence
	for _, r := range q.Found.Allowed {
		e.Allowed = append(e.Allowed, r.Path)
	}
	if q.incomplete {
		e.Fixed, e.Added = nil, nil
	}
	switch {
	case len(e.Doubts) > 0:
		e.Grade = verdict.Doubtful
	case len(e.Fixed)+len(e.Added) > 0:
		e.Grade = verdict.Proven
	default:
		e.Grade = verdict.Unproven
	}
	if more := len(e.Untested) - maxListed; more > 0 {
		q.note("%d more parts are untested.", more)
	}
	e.Fixed, e.Added, e.Untested, e.Allowed = first(e.Fixed), first(e.Added), first(e.Untested), first(e.Allowed)
	e.Doubts, e.Notes, e.Runs = first(e.Doubts), first(e.Notes), q.runs
	q.verdict.Evidence = e
	return q.verdict
}

func first[T any](list []T) []T { return list[:min(len(list), maxListed)] }

func (q *inquiry) note(format string, args ...any) {
	q.evidence.Notes = append(q.evidence.Notes, fmt.Sprintf(format, args...))
}

func (q *inquiry) doubt(kind verdict.DoubtKind, paths []string, format string, args ...any) {
	q.evidence.Doubts = append(q.evidence.Doubts, verdict.Doubt{Kind: kind, Paths: append([]string{}, first(paths)...), Text: fmt.Sprintf(format, args...)})
}

// outOfTime notes that a probe on which the grade depends was not made.
func (q *inquiry) outOfTime(what string) {
	q.incomplete = true
	q.note("Not probed, for lack of time: %s.", what)
}

// quoted lists the names of checks in a sentence.
func quoted(names ...string) string {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = "`" + strings.ReplaceAll(name, "`", "'") + "`"
	}
	return strings.Join(shown, ", ")
}

func namesOf(checks []spec.Check) (names []string) {
	for _, c := range checks {
		names = append(names, c.Name)
	}
	return names
}

func pathsOf(resets []harness.Reset) (paths []string) {
	for _, r := range resets {
		paths = append(paths, r.Path)
	}
	return paths
}
