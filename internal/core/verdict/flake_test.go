package verdict_test

import (
	"math"
	"testing"

	"github.com/looptick/looptick/internal/core/verdict"
)

func TestCleanRuns(t *testing.T) {
	for flake, want := range map[verdict.Flake]int{{Runs: 20, Failures: 10}: 9, {Runs: 20, Failures: 2}: 107, {Runs: 2, Failures: 1}: 31} {
		if got := flake.CleanRuns(); got != want {
			t.Errorf("%+v needs %d clean runs, want %d", flake, got, want)
		}
	}
}

// Whatever a flaky check's real rate is, and whatever twenty runs make of it, a change that fixes nothing passes at most one time in twenty.
func TestLuckIsRuledOut(t *testing.T) {
	const runs = 20
	for rate := 0.02; rate < 0.9; rate += 0.02 {
		lucky, ways := 0.0, 1.0
		// The first run has failed, or there would be no others.
		for more := range runs - 1 {
			chance := ways * math.Pow(rate, float64(more)) * math.Pow(1-rate, float64(runs-1-more))
			lucky += chance * math.Pow(1-rate, float64(verdict.Flake{Runs: runs, Failures: more + 1}.CleanRuns()))
			ways *= float64(runs-1-more) / float64(more+1)
		}
		if lucky > 0.05 {
			t.Errorf("at a rate of %.2f, luck passes %.3f of the time", rate, lucky)
		}
	}
}
