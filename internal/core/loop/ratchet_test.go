package loop_test

import (
	"math/rand/v2"
	"testing"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
)

// keeps plays one attempt on a metric whose every sample has Gaussian noise of 5%,
// with the default samples and no min-gain, and reports whether it was kept.
func keeps(t *testing.T, random *rand.Rand, gain float64) bool {
	def := definition(t, "verify: [{run: bench, metric: {goal: min}}]")
	d := newDriver(def)
	c := d.Def.Verify[0]
	measure := func(truth float64) verdict.Result {
		r := verdict.Result{Name: c.Name, Status: verdict.Passed}
		for range c.Metric.Samples {
			r.Samples = append(r.Samples, truth*(1+0.05*random.NormFloat64()))
		}
		return r
	}
	verify := func(r verdict.Result) { d.Add(d.Assess(verdict.Verdict{Results: []verdict.Result{r}}, d.Now)) }

	best := measure(100)
	d.claim()
	verify(best)
	d.Add(loop.Executed{Attempt: 1, Commit: d.commit("change")})
	r := measure(100 * (1 - gain))
	if r.NeedsRerun(c, best) {
		r = r.Confirmed(c, best, measure(100*(1-gain)))
	}
	if verify(r); d.Err() != nil {
		t.Fatal(d.Err())
	}
	return d.Best() != nil
}

func TestRatchetUnderNoise(t *testing.T) {
	const trials = 5000
	random := rand.New(rand.NewPCG(1, 2))
	share := func(gain float64) float64 {
		kept := 0
		for range trials {
			if keeps(t, random, gain) {
				kept++
			}
		}
		return 100 * float64(kept) / trials
	}
	idle, true20 := share(0), share(0.2)
	t.Logf("kept: %.1f%% of changes with no effect, %.1f%% of 20%% gains", idle, true20)
	if idle >= 5 || true20 <= 90 {
		t.Error("want under 5% of the first, and over 90% of the second")
	}
}
