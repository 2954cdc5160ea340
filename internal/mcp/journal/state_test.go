package journal_test

import (
	"testing"

	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/mcp/journal"
)

func TestOnlyAPassOnTheLatestActionVerifies(t *testing.T) {
	_, log := create(t, verified)
	expect := func(when string, want bool, stop foreign.StopType, fact journal.Fact) {
		t.Helper()
		must(t, log.Append(noon, fact))
		if got, why := log.Verified(); got != want || log.StopReason(noon) != stop {
			t.Errorf("%s: %s The stop reason is %q", when, why, log.StopReason(noon))
		}
	}
	pass, fail := verdict.Result{Status: verdict.Passed}, verdict.Result{Status: verdict.Failed}
	expect("before any result", false, "", action)
	expect("after a pass", true, foreign.VerifierPass, log.Assess(1, pass))
	expect("after another action", false, foreign.VerifierPass, action)
	expect("after a failure", false, "", log.Assess(2, fail))
	expect("after a late pass on the first action", false, "", log.Assess(1, pass))
}

func TestOnlyADifferentVerifierVoidsItsResults(t *testing.T) {
	for name, tt := range map[string]struct {
		amendment journal.Amendment
		passes    int
	}{
		"frequency": {journal.Amendment{Verifier: &foreign.Verifier{Type: foreign.Shell, Command: "true", Every: new(3)}}, 1},
		"timeout":   {journal.Amendment{TimeoutS: new(5.0)}, 1},
		"command":   {journal.Amendment{Verifier: &foreign.Verifier{Type: foreign.Shell, Command: "make"}}, 0},
		"folder":    {journal.Amendment{Cwd: new("lib")}, 0},
	} {
		_, log := create(t, verified)
		must(t, log.Append(noon, action, log.Assess(1, verdict.Result{Status: verdict.Passed})))
		change, err := log.Amend(tt.amendment)
		must(t, err)
		if must(t, log.Append(noon, change)); log.Passes != tt.passes {
			t.Errorf("a new %s leaves %d passes, want %d", name, log.Passes, tt.passes)
		}
	}
}
