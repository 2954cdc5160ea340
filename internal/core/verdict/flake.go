package verdict

import (
	"math"
	"slices"
)

// A Flake is how often a check fails on the starting commit, where it sometimes passes too.
type Flake struct {
	Runs     int `json:"runs"`
	Failures int `json:"failures"`
	// Alone says that the runs were of the failing tests alone, which is enough to make them fail.
	Alone bool `json:"alone,omitempty"`
}

// CleanRuns returns how often the check must pass in a row to show, with 95% confidence, that it no longer fails.
// A few runs give only a rough rate, so this takes the low end of the rate's Wilson interval.
func (f Flake) CleanRuns() int {
	const z = 1.96
	n, failures := float64(f.Runs), float64(f.Failures)
	rate := (failures + z*z/2 - z*math.Sqrt(failures*(n-failures)/n+z*z/4)) / (n + z*z)
	return int(math.Ceil(math.Log(0.05) / math.Log(1-rate)))
}

// Flaky reports whether any check of a starting commit fails only sometimes.
func (v Verdict) Flaky() bool {
	return slices.ContainsFunc(v.Results, func(r Result) bool { return r.Flake != nil })
}
