package verify

import (
	"slices"

	"github.com/looptick/looptick/internal/core/verdict"
)

const changedTests = "The checks pass only with the change to these tests, or to what runs them."

// withGuardDoubts adds the doubts that come from the guard, rather than from a probe.
func (v *verification) withGuardDoubts(judged verdict.Verdict) verdict.Verdict {
	if _, waits := judged.Pending(); waits || v.NoEvidence || judged.Evidence == nil {
		return judged
	}
	known := func(text string) bool {
		return slices.ContainsFunc(judged.Evidence.Doubts, func(d verdict.Doubt) bool { return d.Text == text })
	}
	if v.Merge != nil {
		// Nobody's `allow` exempts a file that conflicts, and a test that fails on its markers shows nothing.
		e, conflicts := *judged.Evidence, func(file string) bool { return slices.Contains(v.Merge.Conflicts, file) }
		e.Allowed, e.Added = slices.DeleteFunc(slices.Clone(e.Allowed), conflicts), slices.DeleteFunc(slices.Clone(e.Added), conflicts)
		if judged.Evidence = &e; e.Grade == verdict.Proven && len(e.Fixed)+len(e.Added) == 0 {
			e.Grade = verdict.Unproven
		}
	}
	for _, d := range v.mergeDoubts {
		if !known(d.Text) {
			judged = judged.Doubted(d)
		}
	}
	if judged.FailsOnlyOriginalTests() && !known(changedTests) {
		d := verdict.Doubt{Kind: verdict.ChangedTests, Text: changedTests}
		for _, b := range judged.Restored {
			d.Paths = append(d.Paths, b.Path)
		}
		judged = judged.Doubted(d)
	}
	for _, b := range v.found.Breaches {
		judged = judged.Doubted(b.AsDoubt())
	}
	return judged
}
