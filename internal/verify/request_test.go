package verify

import (
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

func TestEvery(t *testing.T) {
	costly := spec.Check{Every: 3}
	if !(Request{Attempts: 1}).isDue(costly) {
		t.Error("the baseline skips a check")
	}
	for n, want := range []bool{false, false, true, false} {
		if (Request{Baseline: &verdict.Verdict{}, Attempts: n + 1}).isDue(costly) != want {
			t.Errorf("attempt %d: due is %v", n+1, !want)
		}
	}
}
