package verify

import (
	"context"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/verify/check"
	"github.com/looptick/looptick/internal/verify/harness"
	"github.com/looptick/looptick/internal/workspace"
)

// bothWays runs the checks on the commit as it stands and then, if they pass and
// it has touched them, with the starting commit's tests and harness.
func (v *verification) bothWays(ctx context.Context) (verdict.Verdict, error) {
	resets, began := v.found.Resets, time.Now()
	first, err := v.pass(ctx, v.Commit, len(resets) == 0)
	if v.took, v.judged = time.Since(began), v.Commit; err != nil || !first.worthSecondPass(v.Def) {
		return first.Verdict, err
	}
	var exits []harness.Reset
	if first.showsNoTests(v.Def) {
		exits = v.found.NewExits
	}
	if len(resets)+len(exits) == 0 {
		return v.refuseRewritten(first.Verdict, first), nil
	}
	judged, err := v.secondPass(ctx, first, slices.Concat(resets, exits))
	if err != nil || !judged.AnyFailsOriginalTests() {
		return judged, err
	}
	// The original tests may fail only because what they test has moved, or because they expected it to fail.
	followed, err := v.guard.Follow(ctx, v.found)
	if followed == nil || err != nil {
		return judged, err
	}
	again, err := v.secondPass(ctx, first, slices.Concat(followed, exits))
	if again.AnyFailsOriginalTests() {
		return judged, err
	}
	return again, err
}

// secondPass runs the checks with resets applied, and returns first's verdict as that corrects it.
func (v *verification) secondPass(ctx context.Context, first pass, resets []harness.Reset) (verdict.Verdict, error) {
	restored, err := v.guard.Restore(ctx, v.found, resets)
	if err != nil {
		return first.Verdict, err
	}
	v.Stage("checking again, with the starting commit's tests")
	second, err := v.pass(ctx, restored.SHA, true)
	judged := first.Verdict
	judged.Restored, v.judged = v.guard.Name(resets), restored.SHA
	for _, c := range v.Def.Verify {
		stands, original := first.Result(c.Name), second.Result(c.Name)
		if second.Setup != nil {
			original = *second.Setup
			original.Name, original.Cause = c.Name, "setup fails: "+original.Cause
		}
		fails := stands.Status == verdict.Passed && original.Status == verdict.Failed
		measured := len(stands.Samples) > 0 && original.Status != verdict.Skipped
		switch {
		case !c.Local(), !fails && !measured:
		case second.Setup == nil && len(resets) == len(v.found.Resets) && v.wantsAddedTests(c, first.answers[c.Name], second.answers[c.Name]):
			v.judged = v.Commit
		case fails:
			original.Original, v.judged = true, v.Commit
			judged = judged.With(original)
		case stands.Status == verdict.Passed || original.Status == verdict.Failed:
			// Only the original harness is believed about a number.
			judged = judged.With(original)
		}
	}
	if v.judged == v.Commit && !judged.AnyFailsOriginalTests() {
		judged.Restored = nil
	}
	return v.refuseRewritten(judged, second), err
}

var aboutCoverage = lazyregexp.MustCompile(`(?i)\bcov(\b|er|_)|uncovered|untested|mutation|(no|without( a)?|missing) tests?\b`)

// wantsAddedTests reports whether a check needs the commit's new tests for their own sake, as a coverage gate does.
// It does not if an old test fails without them, since a new one could then be covering that up.
func (v *verification) wantsAddedTests(c spec.Check, stands, original check.Answer) bool {
	added, past := v.guard.Additions(v.found), v.past[c.Name]
	if _, missing := original.Shown.Missing(past.Required); added == harness.NotOnlyAdded || original.Missing > 0 ||
		missing > 0 && c.Metric == nil || len(original.Shown.FailingBeyond(past.Excused)) > 0 {
		return false
	}
	if c.Metric != nil {
		return c.Metric.Goal == spec.Max && aboutCoverage.MatchString(v.Def.Goal+"\n"+c.Name+"\n"+c.Run)
	}
	ran, _, _ := original.Shown.Counts()
	runs, _, _ := stands.Shown.Counts()
	switch {
	case aboutCoverage.MatchString(c.Name + "\n" + c.Run + "\n" + original.Output):
		return true
	case past.WasRed:
		return added == harness.AddedFiles && runs > ran
	default:
		return added == harness.AddedFiles || !original.Shown.Empty()
	}
}

// refuseRewritten refuses a commit that passed by rewriting its tests as they ran.
func (v *verification) refuseRewritten(judged verdict.Verdict, decisive pass) verdict.Verdict {
	judged.Rewritten = nil
	if v.testsExempt() || len(v.Baseline.Rewritten) >= maxRewritten {
		return judged
	}
	for _, file := range decisive.Rewritten {
		if !slices.Contains(v.Baseline.Rewritten, file) && len(judged.Breaches) < workspace.MaxPaths {
			judged.Breaches = append(judged.Breaches, verdict.Breach{Path: file, Rule: "belongs to the tests, and was rewritten while setup or the checks ran"})
		}
	}
	return judged
}

// testsExempt reports whether tests of the starting commit may be gone or changed legitimately.
func (v *verification) testsExempt() bool { return v.TestsAccepted || len(v.found.Allowed) > 0 }
