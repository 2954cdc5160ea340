package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/verify/check"
	"github.com/looptick/looptick/internal/verify/evidence"
	"github.com/looptick/looptick/internal/verify/testreport"
)

// Probe runs some checks for the evidence.
func (v *verification) Probe(ctx context.Context, p evidence.Probe) (evidence.Answers, error) {
	answers := evidence.Answers{}
	if p.Commit != "" {
		failed, err := v.open(ctx, p.Commit)
		if failed != nil || err != nil {
			for _, c := range p.Checks {
				answers[c.Name] = evidence.Answer{Answer: check.Answer{Result: v.checkout.Failure(c, "setup fails", nil)}}
			}
			return answers, err
		}
	}
	if p.Watch != nil && v.usesGit {
		if err := v.Workspace.AgeIndex(); err != nil {
			return nil, err
		}
	}
	for _, c := range p.Checks {
		read := func() map[string]bool { return nil }
		if p.Watch != nil {
			var err error
			if read, err = v.Workspace.WatchReads(p.Watch); err != nil {
				return nil, err
			}
		}
		// Go would otherwise answer a repeated test from its cache.
		checkout := v.checkout.WithFlag("GOFLAGS", "-test.count=1").WithFlag(p.Only[c.Name].OnlyFailing())
		a, err := checkout.Run(ctx, c, check.Past{Excused: v.past[c.Name].Excused})
		if answers[c.Name] = (evidence.Answer{Answer: a, Read: read()}); err != nil || p.UntilFailure && a.Status != verdict.Passed {
			return answers, err
		}
	}
	return answers, nil
}

// lookAgain finds out whether the starting commit, which has just been checked, fails every time.
func (v *verification) lookAgain(ctx context.Context, p pass) (verdict.Verdict, error) {
	if v.NoEvidence || !p.GuardAndSetupOK() || p.NoFailures() {
		return p.Verdict, nil
	}
	start := evidence.RedStart{Runner: v, Def: v.Def, Commit: v.Commit, Shown: map[string]testreport.TestSet{}}
	for name, a := range p.answers {
		start.Shown[name] = a.Shown
	}
	v.Stage("checking again, in case it fails only sometimes")
	return start.LookAgain(ctx, p.Verdict)
}

// withEvidence probes a commit on which the local checks pass as it stands.
func (v *verification) withEvidence(ctx context.Context, judged verdict.Verdict) (verdict.Verdict, error) {
	worse := func(c spec.Check) bool { return judged.Result(c.Name).Behind(c, v.Best.Result(c.Name)) }
	switch {
	case v.NoEvidence, v.Baseline == nil, !judged.NoFailures() && !judged.FailsOnlyOriginalTests(), slices.ContainsFunc(v.Def.Verify, worse):
		return judged, nil
	case v.TestsAccepted && v.Best.Evidence != nil:
		judged.Evidence = v.Best.Evidence // This is the same commit, and these are the doubts that the person saw.
		return judged, nil
	}
	c := evidence.Case{
		Runner: v, Repo: v.Workspace.Repo, Guard: v.guard, Found: v.found, Def: v.Def, Base: v.Base, Commit: v.Commit, Judged: cmp.Or(v.judged, v.Commit),
		Baseline: *v.Baseline, Before: map[string]testreport.TestSet{}, Took: v.took,
	}
	for name, past := range v.past {
		c.Before[name] = past.Required
	}
	v.Stage("finding out why the checks pass")
	judged, err := evidence.Gather(ctx, c, judged)
	if e := judged.Evidence; e != nil {
		texts := [][]string{e.Fixed, e.Added, e.Untested, e.Allowed}
		for _, d := range e.Doubts {
			texts = append(texts, d.Paths)
		}
		for _, list := range texts {
			for i, text := range list {
				list[i] = output.Cut(v.Workspace.SecretsOf(v.Def).Redact(text), 200)
			}
		}
	}
	return judged, err
}
