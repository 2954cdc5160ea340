package evidence

import (
	"context"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify/testreport"
)

// steadiness runs each flaky check until luck cannot explain its passes. If one still fails, that becomes its result.
func (q *inquiry) steadiness(ctx context.Context) (stillFails bool, err error) {
	for _, c := range q.red {
		flake := q.Baseline.Result(c.Name).Flake
		if flake == nil {
			continue
		}
		clean, failure, err := q.cleanRuns(ctx, c, q.Judged)
		if failure != nil && q.Judged != q.Commit && err == nil {
			// The original tests passed by luck in the second pass, but the commit's own may be steady.
			original := *failure
			q.Judged, original.Original = q.Commit, true
			q.verdict = q.verdict.With(original)
			clean, failure, err = q.cleanRuns(ctx, c, q.Commit)
		}
		before := fmt.Sprintf("%s failed %d of %d runs on the starting commit", quoted(c.Name), flake.Failures, flake.Runs)
		switch {
		case err != nil:
			return false, err
		case failure != nil:
			failure.Cause = fmt.Sprintf("%s; it is still flaky, and failed on run %d of this commit", failure.Cause, clean+2)
			q.verdict = q.verdict.With(*failure)
			return true, nil
		case clean < flake.CleanRuns():
			q.doubt(verdict.Luck, nil, "%s, so luck is ruled out only by %d passes in a row, and %d more fitted in limits.evidence-time.", before, flake.CleanRuns(), clean)
		default:
			q.note("%s, and 0 of %d on this one.", before, clean)
		}
	}
	return false, nil
}

// cleanRuns runs a flaky check on a commit until it fails, or has passed often enough, or the time is up.
func (q *inquiry) cleanRuns(ctx context.Context, c spec.Check, commit string) (clean int, failure *verdict.Result, err error) {
	flake := q.Baseline.Result(c.Name).Flake
	p := Probe{Commit: commit, Checks: upTo(q.checks, c)}
	// The commit's own tests may have other names.
	if flake.Alone && (commit != q.Commit || len(q.Found.Resets)+len(q.Found.Allowed) == 0) {
		p.Only = map[string]testreport.TestSet{c.Name: q.Before[c.Name]}
	}
	began := time.Now()
	defer func() { q.usual = q.usual.Add(time.Since(began)) }() // These runs have all of evidence-time.
	for need := flake.CleanRuns(); clean < need; clean++ {
		// Where the rest cannot fit, a few runs may still show a failure.
		if left := time.Until(q.deadline); clean >= usualRuns && time.Since(began)/time.Duration(clean)*time.Duration(need-clean) > left {
			break
		}
		answers, err := q.run(ctx, q.Runner, p)
		if answers == nil || err != nil {
			return clean, nil, err
		}
		if a := answers[c.Name]; failsAgain(a, p.Only[c.Name]) {
			return clean, &a.Result, nil
		}
	}
	return clean, nil, nil
}

// isFlaky reports whether one run of a check on code that lacks the fix would say nothing.
func (q *inquiry) isFlaky(c spec.Check) bool { return q.Baseline.Result(c.Name).Flake != nil }
