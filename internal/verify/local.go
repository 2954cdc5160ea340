package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify/check"
)

// local makes the checks that need a checkout.
func (v *verification) local(ctx context.Context) (verdict.Verdict, error) {
	if !slices.ContainsFunc(v.Def.Verify, spec.Check.Local) && (len(v.Def.Setup) == 0 || v.Baseline != nil) {
		return v.withPictures(verdict.AllSkipped(v.Def), nil), nil
	}
	if v.Baseline == nil {
		return v.baseline(ctx)
	}
	if err := v.loadPast(); err != nil {
		return verdict.Verdict{}, err
	}
	first, err := v.bothWays(ctx)
	needsRerun := func(c spec.Check) bool {
		return c.Local() && first.Result(c.Name).NeedsRerun(c, v.Best.Result(c.Name))
	}
	if err != nil || !first.GuardAndSetupOK() || !slices.ContainsFunc(v.Def.Verify, needsRerun) {
		return first, err
	}
	// The checkouts are new, so that a first run cannot leave behind what decides the second.
	judged, err := v.bothWays(ctx)
	if err != nil || !judged.GuardAndSetupOK() {
		// A result that could not be confirmed is not kept.
		return judged, err
	}
	for _, c := range v.Def.Verify {
		switch r := first.Result(c.Name); {
		case needsRerun(c):
			judged = judged.With(r.Confirmed(c, v.Best.Result(c.Name), judged.Result(c.Name)))
		case r.Status == verdict.Failed:
			// A plain failure gets no second chance.
			judged = judged.With(r)
		case r.Status == verdict.Passed && len(first.Restored) >= len(judged.Restored):
			judged = judged.With(r)
		}
	}
	return judged, nil
}

// baseline verifies the starting commit, and before it the base branch if its
// failures are to be excused.
func (v *verification) baseline(ctx context.Context) (verdict.Verdict, error) {
	v.past = map[string]check.Past{}
	excused := verdict.Verdict{}
	if v.Def.Tolerant() {
		upstream := *v
		upstream.Base = v.Upstream
		p, err := upstream.pass(ctx, v.Upstream, false)
		if err != nil {
			return excused, err
		}
		excused = p.Verdict
		for _, c := range v.Def.Verify {
			if c.TolerateBase {
				v.past[c.Name] = check.Past{Excused: p.answers[c.Name].Shown}
			}
		}
	}
	p, err := v.pass(ctx, v.Commit, true)
	for _, c := range v.Def.Verify {
		if r := p.Result(c.Name); c.TolerateBase && p.GuardAndSetupOK() {
			r.Excused = excused.Result(c.Name).TestSet
			p.Verdict = p.With(r)
		}
	}
	explainSetup(p.Setup)
	if err = cmp.Or(err, p.misconfigured(v.Def)); err != nil {
		return p.Verdict, err
	}
	return v.lookAgain(ctx, p)
}
