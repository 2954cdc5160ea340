package evidence

import (
	"context"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify/testreport"
)

const (
	// A failing check runs quickRuns times more if they fit in quickTime, and otherwise as often as fits, but at least once.
	quickRuns = 6
	quickTime = time.Minute
	// rateRuns is how many runs measure how often a flaky check fails.
	rateRuns = 20
)

// A RedStart is a starting commit on which checks have just failed, in a checkout that is still there.
type RedStart struct {
	Runner Runner
	Def    spec.Definition
	Commit string
	// Shown holds the tests that each check showed.
	Shown map[string]testreport.TestSet
}

// LookAgain runs the failed checks again, and returns the baseline with the rate of each that fails only sometimes.
func (s RedStart) LookAgain(ctx context.Context, baseline verdict.Verdict) (verdict.Verdict, error) {
	deadline := time.Now().Add(s.Def.Limits.ProbeTime())
	checks := slices.DeleteFunc(s.Def.OnlyLocal().Verify, func(c spec.Check) bool { return c.External() || c.Metric != nil })
	// All the quick looks come first, since measuring a rate replaces the checkout.
	hints := map[string]verdict.Flake{}
	for _, c := range checks {
		if r := baseline.Result(c.Name); r.Status == verdict.Failed && c.Kind() != spec.KindFile {
			hint, err := s.repeat(ctx, Probe{Checks: []spec.Check{c}, Only: s.Shown}, min(quickTime, time.Until(deadline)), quickRuns)
			if hints[c.Name] = hint; err != nil {
				return baseline, err
			}
		}
	}
	for _, c := range checks {
		hint := hints[c.Name]
		if hint.Failures == hint.Runs {
			continue
		}
		// What the first run left behind, or leaving tests out, may explain a pass. Only new checkouts are believed.
		p := Probe{Commit: s.Commit, Checks: upTo(checks, c)}
		if variable, _ := s.Shown[c.Name].OnlyFailing(); variable != "" && hint.Failures > 0 {
			p.Only = map[string]testreport.TestSet{c.Name: s.Shown[c.Name]}
		}
		flake, err := s.repeat(ctx, p, time.Until(deadline), rateRuns-1)
		if err != nil {
			return baseline, err
		}
		if r := baseline.Result(c.Name); flake.Failures < flake.Runs {
			r.Flake = &verdict.Flake{Runs: flake.Runs + 1, Failures: flake.Failures + 1, Alone: p.Only != nil}
			baseline = baseline.With(r)
		}
	}
	return baseline, nil
}

// repeat makes a probe up to most times, and counts the failures of its last check. It stops after quickRuns if all failed.
func (s RedStart) repeat(ctx context.Context, p Probe, within time.Duration, most int) (seen verdict.Flake, err error) {
	name, began := p.Checks[len(p.Checks)-1].Name, time.Now()
	for seen.Runs < most && (seen.Runs < quickRuns || seen.Failures < seen.Runs) {
		answers, err := s.Runner.Probe(ctx, p)
		if err != nil {
			return seen, err
		}
		if seen.Runs++; failsAgain(answers[name], p.Only[name]) {
			seen.Failures++
		}
		if spent := time.Since(began); spent+spent/time.Duration(seen.Runs) > within {
			break
		}
	}
	return seen, nil
}

// failsAgain reports whether a check fails. If it ran only the tests that failed before, those decide, because
// a demand such as for coverage fails any part of a suite.
func failsAgain(a Answer, before testreport.TestSet) bool {
	if variable, _ := before.OnlyFailing(); variable == "" || a.Shown.Empty() {
		return !a.passed()
	}
	return len(a.Shown.Failures()) > 0
}
