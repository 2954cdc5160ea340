package verdict

import (
	"cmp"
	"math"

	"github.com/looptick/looptick/internal/core/spec"
)

// noiseFactor is how many standard errors a difference must exceed. With three samples, chance alone does that about
// one time in sixteen, so an improvement is measured twice.
const noiseFactor = 2

// Mean returns the average of samples.
func Mean(samples []float64) (mean float64) {
	// A running mean returns equal samples' value exactly, so that they reach an equal target.
	for i, v := range samples {
		mean += (v - mean) / float64(i+1)
	}
	return mean
}

// noise is the difference between two means that their own scatter could explain.
func noise(a, b []float64) float64 {
	squares := 0.0
	for _, samples := range [][]float64{a, b} {
		mean := Mean(samples)
		for _, v := range samples {
			squares += (v - mean) * (v - mean)
		}
	}
	n, m := float64(len(a)), float64(len(b))
	return noiseFactor * math.Sqrt(squares/max(n+m-2, 1)*(1/n+1/m))
}

// gain is how much better now is than before; negative if it is worse.
func gain(m spec.Metric, before, now float64) float64 {
	if m.Goal == spec.Min {
		return before - now
	}
	return now - before
}

// clearly reports whether now is better than before by more than the noise.
func clearly(m spec.Metric, before, now []float64) bool {
	return len(before) > 0 && len(now) > 0 && gain(m, Mean(before), Mean(now)) > noise(before, now)
}

// beats reports whether now is better than best by min-gain and by more than the
// noise. Any measurement beats none.
func beats(m spec.Metric, best, now []float64) bool {
	if len(best) == 0 {
		return len(now) > 0
	}
	least := m.MinGain.Amount
	if m.MinGain.Percent {
		least *= math.Abs(Mean(best)) / 100
	}
	const rounding = 1e-9 // so that 100 to 98 is a gain of 2%
	return clearly(m, best, now) && gain(m, Mean(best), Mean(now)) >= least*(1-rounding)
}

// Reaches reports whether a measurement meets the target. If the best commit did not, the gain must also exceed the
// noise.
func Reaches(m spec.Metric, best Result, now []float64) bool {
	if m.Target == nil {
		return true
	}
	if gain(m, *m.Target, Mean(now)) < 0 {
		return false
	}
	return best.Status == Passed || len(best.Samples) == 0 || clearly(m, best.Samples, now)
}

// Ahead reports whether r is progress on the same check's answer before: it
// passes, more tests pass or run, a count has fallen, or a score or a metric is better.
func (r Result) Ahead(c spec.Check, before Result) bool {
	switch {
	case r.Status == Skipped || before.Status == Skipped:
		return false
	case before.Status == Failed && r.Status == Passed:
		return true
	case before.Status == Passed && !c.OpenEnded():
		return false
	case c.Metric != nil:
		return beats(*c.Metric, before.Samples, r.Samples)
	case r.Tests != nil:
		// Fixing an import error gets more tests to run, even if they all fail.
		was := cmp.Or(before.Tests, &Tests{})
		return r.Tests.Passed > was.Passed || r.Tests.Passed == was.Passed && r.Tests.Failed > was.Failed
	case r.Count != nil && before.Count != nil:
		return *r.Count < *before.Count
	case r.Score != nil && before.Score != nil:
		return *r.Score > *before.Score
	default:
		return false
	}
}

// Behind reports whether r is a regression from the same check's answer before:
// a check or a test that passed now fails, tests were kept from reporting, or a
// metric that is still sought is worse.
func (r Result) Behind(c spec.Check, before Result) bool {
	switch {
	case r.Status == Skipped, c.Kind() == spec.KindGitHub:
		return false
	case r.Original && r.Status == Failed && len(r.Samples) == 0:
		// The goal may require changing the tests, which a person must decide.
		return false
	case before.LastPassed() && r.Status == Failed, r.Missing > 0, r.Tests != nil && len(r.Tests.Broke) > 0:
		return true
	case c.Metric != nil && (r.Status == Failed || c.OpenEnded()):
		return len(before.Samples) > 0 && len(r.Samples) == 0 || clearly(*c.Metric, r.Samples, before.Samples)
	default:
		return false
	}
}

// NeedsRerun reports whether the check must run again, because a regression may be flaky and a better metric may be
// luck.
func (r Result) NeedsRerun(c spec.Check, before Result) bool {
	return r.Behind(c, before) || c.Metric != nil && r.Ahead(c, before)
}

// Confirmed returns the result to record after a doubtful check has run again.
func (r Result) Confirmed(c spec.Check, before, again Result) Result {
	switch {
	case again.Status == Skipped:
		return r
	case r.Behind(c, before) && again.Behind(c, before):
		return r
	case r.Behind(c, before) && c.Metric != nil && again.Ahead(c, before):
		// One worse and one better measurement do not count as an improvement.
		return r
	case r.Behind(c, before):
		again.Flaky = true
	}
	// The second measurement is kept, because the first was selected for being good and so is biased.
	return again
}

// Holds reports whether a gain over the baseline shows again in new measurements.
func (r Result) Holds(c spec.Check, baseline, again, baselineAgain Result) bool {
	return !r.Ahead(c, baseline) || again.Ahead(c, baselineAgain)
}
