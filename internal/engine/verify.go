package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify/check"
	"github.com/looptick/looptick/internal/verify/guard"
)

// A verifier reaches the verdict on one commit.
type verifier struct {
	*Bench
	s      loop.State
	commit string
	guard  *guard.Guard
	found  guard.Findings // empty for the starting commit
	past   map[string]check.Past
}

// Verify returns the verdict on the starting commit or, once that has one, on
// the open trial. Cheap checks come first, and CI, a judge or a person is asked
// only when the rest pass. The verdict's Spend is valid with an error too.
func (b *Bench) Verify(ctx context.Context, s loop.State) (verdict.Verdict, error) {
	disk := watchDisk(b.Site.Root())
	verdict, err := b.verify(ctx, s)
	var printed []string
	for _, r := range verdict.Failures() {
		printed = append(printed, r.Output)
	}
	if disk.stop(); (err != nil || len(printed) > 0) && disk.filled(err, printed...) {
		return verdict, b.diskFault("the checks ran")
	}
	return verdict, err
}

func (b *Bench) verify(ctx context.Context, s loop.State) (judged verdict.Verdict, err error) {
	if s.Unchanged() && !slices.ContainsFunc(s.Def.Verify, spec.Check.External) {
		return judged, nil
	}
	v := &verifier{Bench: b, s: s, commit: s.Subject()}
	// An interrupted trial is stored for later, so the guard, which keeps secrets
	// out of the store, always gets to finish.
	if err := v.inspect(context.WithoutCancel(ctx)); len(v.found.Breaches) > 0 || err != nil {
		return verdict.Verdict{Breaches: v.found.Breaches}, err
	}
	if s.Partial != nil {
		judged = s.Partial.Verdict
	} else if judged, err = v.local(ctx); !judged.GuardAndSetupOK() || err != nil {
		return judged, err
	}
	return v.ask(ctx, judged)
}

func (v *verifier) inspect(ctx context.Context) (err error) {
	if v.guard, err = v.guardOf(ctx, v.s); err != nil || v.s.Baseline == nil {
		return err
	}
	v.found, err = v.guard.Inspect(ctx, v.commit)
	if v.s.Open().AcceptedBy != "" {
		v.found.Resets, v.found.Disarms, v.found.Freed = nil, nil, true
	}
	return err
}

// local makes the checks that need a checkout.
func (v *verifier) local(ctx context.Context) (verdict.Verdict, error) {
	if !slices.ContainsFunc(v.s.Def.Verify, spec.Check.Local) && (len(v.s.Def.Setup) == 0 || v.s.Baseline != nil) {
		return v.withPictures(verdict.Unmade(v.s.Def), nil), nil
	}
	if v.s.Baseline == nil {
		return v.baseline(ctx)
	}
	if err := v.recall(); err != nil {
		return verdict.Verdict{}, err
	}
	first, err := v.bothWays(ctx)
	doubtful := func(c spec.Check) bool {
		return c.Local() && first.Result(c.Name).Doubtful(c, v.s.BestVerdict().Result(c.Name))
	}
	if err != nil || !first.GuardAndSetupOK() || !slices.ContainsFunc(v.s.Def.Verify, doubtful) {
		return first, err
	}
	// The checkouts are new, so that a first run cannot leave behind what decides the second.
	judged, err := v.bothWays(ctx)
	if err != nil || !judged.GuardAndSetupOK() {
		// What could not be confirmed does not win.
		return judged, err
	}
	for _, c := range v.s.Def.Verify {
		switch r := first.Result(c.Name); {
		case doubtful(c):
			judged = judged.With(r.Confirmed(c, v.s.BestVerdict().Result(c.Name), judged.Result(c.Name)))
		case r.Status == verdict.Failed:
			// Only a doubtful check gets a second chance.
			judged = judged.With(r)
		case r.Status == verdict.Passed && len(first.Restored) >= len(judged.Restored):
			judged = judged.With(r)
		}
	}
	return judged, nil
}

// baseline verifies the starting commit, and before it the base branch if its
// failures are to be excused.
func (v *verifier) baseline(ctx context.Context) (verdict.Verdict, error) {
	v.past = map[string]check.Past{}
	excused := verdict.Verdict{}
	if v.s.Def.Tolerant() {
		upstream := *v
		upstream.s.Base.SHA = v.s.Origin.Upstream
		p, err := upstream.pass(ctx, v.s.Origin.Upstream, false)
		if err != nil {
			return excused, err
		}
		excused = p.Verdict
		for _, c := range v.s.Def.Verify {
			if c.TolerateBase {
				v.past[c.Name] = check.Past{Excused: p.answers[c.Name].Shown}
			}
		}
	}
	p, err := v.pass(ctx, v.commit, true)
	for _, c := range v.s.Def.Verify {
		if r := p.Result(c.Name); c.TolerateBase && p.GuardAndSetupOK() {
			r.Excused = excused.Result(c.Name).TestSet
			p.Verdict = p.With(r)
		}
	}
	if err == nil {
		err = p.misconfigured(v.s.Def)
	}
	return p.Verdict, err
}

// A checksError names the checks that no attempt could make pass. It is a permanent fault.
type checksError struct {
	fault faultError
	names []string
}

func (e checksError) Error() string { return e.fault.Error() }
func (e checksError) Unwrap() error { return e.fault }

// misconfigured returns a checksError if the baseline shows a mistake in the definition.
func (p pass) misconfigured(def spec.Definition) error {
	var names, messages []string
	for _, c := range def.Verify {
		switch a := p.answers[c.Name]; {
		case a.NotFound:
			messages = append(messages, fmt.Sprintf(
				"The check %q cannot run, as its program is not on PATH, or not where an ordinary user can run it. Correct the command, or install the program in `setup`.\n%s", c.Name, a.Output))
		case a.NoReport:
			messages = append(messages, fmt.Sprintf("The check %q can never pass, as its command succeeds with no report to read: %s.", c.Name, a.Cause))
		default:
			continue
		}
		names = append(names, c.Name)
	}
	if names == nil {
		return nil
	}
	return checksError{faultError{verdict.Fault{Permanent: true, Message: messages[0]}}, names}
}

// bothWays runs the checks on the commit as it stands and then, if they pass and
// it has touched them, with the starting commit's tests and harness.
func (v *verifier) bothWays(ctx context.Context) (verdict.Verdict, error) {
	resets := v.found.Resets
	first, err := v.pass(ctx, v.commit, len(resets) == 0)
	if err != nil || !first.worthSecondPass(v.s.Def) {
		return first.Verdict, err
	}
	if first.blind(v.s.Def) {
		resets = slices.Concat(resets, v.found.Disarms)
	}
	if len(resets) == 0 {
		return v.unrewritten(first.Verdict, first), nil
	}
	restored, err := v.guard.Restore(ctx, v.found, resets)
	if err != nil {
		return first.Verdict, err
	}
	v.Observer.Stage(v.s, "checking again, with the starting commit's tests")
	second, err := v.pass(ctx, restored.SHA, true)
	judged := first.Verdict
	judged.Restored = v.guard.Name(resets)
	for _, c := range v.s.Def.Verify {
		stands, original := first.Result(c.Name), second.Result(c.Name)
		if second.Setup != nil {
			original = *second.Setup
			original.Name, original.Cause = c.Name, "setup fails: "+original.Cause
		}
		switch {
		case !c.Local():
		case stands.Status == verdict.Passed && original.Status == verdict.Failed:
			original.Original = true
			judged = judged.With(original)
		case len(stands.Samples) > 0 && original.Status != verdict.Skipped:
			// Only the original harness is believed about a number.
			if stands.Status == verdict.Failed && original.Status == verdict.Passed {
				original = stands
			}
			judged = judged.With(original)
		}
	}
	return v.unrewritten(judged, second), err
}

// unrewritten refuses a commit that passed by rewriting its tests as they ran.
func (v *verifier) unrewritten(judged verdict.Verdict, decisive pass) verdict.Verdict {
	judged.Rewritten = nil
	if v.found.Freed || len(v.s.Baseline.Rewritten) >= maxRewritten {
		return judged
	}
	for _, file := range decisive.Rewritten {
		if !slices.Contains(v.s.Baseline.Rewritten, file) && len(judged.Breaches) < maxPaths {
			judged.Breaches = append(judged.Breaches, verdict.Breach{Path: file, Rule: "belongs to the tests, and was rewritten while setup or the checks ran"})
		}
	}
	return judged
}
