package verify

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify/check"
	"github.com/looptick/looptick/internal/verify/testreport"
	"github.com/looptick/looptick/internal/workspace"
)

// maxRewritten is how many files the checks may rewrite by themselves before
// their rewriting says nothing about an attempt.
const maxRewritten = 50

// A pass is one run of the local checks, in one new checkout.
type pass struct {
	verdict.Verdict
	answers map[string]check.Answer
	// obstacles say, for the starting commit, why a check cannot run at all.
	obstacles map[string]string
}

// open makes a new checkout of a commit for checks to run in. If setup fails, it returns that result.
func (v *verification) open(ctx context.Context, commit string) (*verdict.Result, error) {
	box, err := v.Workspace.Site.Box(workspace.CheckBox)
	if err != nil {
		return nil, err
	}
	untouched := ""
	if v.Baseline == nil {
		untouched = commit
		v.Workspace.DistrustSetup()
	}
	if failed, err := v.Workspace.Checkout(ctx, v.Project, commit, box); failed != nil || err != nil {
		return failed, err
	}
	sh, err := v.Workspace.Shell(ctx, v.Project, box, untouched)
	if err != nil {
		return nil, err
	}
	out, err := workspace.NewOutbox(box)
	v.checkout, v.artifacts = check.Checkout{Shell: sh}, out.Artifacts
	v.checkout.Env = append(append(v.checkout.Env, "LOOPTICK_ARTIFACTS="+out.Artifacts), v.ItemEnv()...)
	return nil, err
}

// pass runs the local checks on a commit: in the definition's order, since one
// may build what the next needs, but those that may be skipped last. original says that the
// commit has the starting commit's tests, all of which must then report.
func (v *verification) pass(ctx context.Context, commit string, original bool) (p pass, err error) {
	if p.Setup, err = v.open(ctx, commit); p.Setup != nil || err != nil {
		return p, err
	}
	began := time.Now()
	read, err := v.Workspace.WatchReads([]string{workspace.IndexFile})
	if err != nil {
		return p, err
	}
	p = pass{verdict.AllSkipped(v.Def), map[string]check.Answer{}, map[string]string{}}

	untouched, err := v.untouched(ctx, commit)
	if err != nil {
		return p, err
	}
	for _, c := range inOrder(v.Def.Verify, untouched) {
		if untouched[c.Name] && !p.NoFailures() {
			p.Verdict = p.With(verdict.Result{Name: c.Name, Status: verdict.Skipped, Untouched: true})
			continue
		}
		if !c.Local() || !v.isDue(c) && !p.NoFailures() {
			continue
		}
		// A required file may have a test's name, and so be absent from the second pass. If its check failed here, the
		// costly checks would be skipped.
		if commit != v.Commit && c.Path() != "" && v.found.Has(c.Path()) {
			continue
		}
		v.Stage("checking: " + c.Name)
		past := v.past[c.Name]
		if !original || v.testsExempt() {
			past.Required = testreport.TestSet{}
		}
		a, err := v.checkout.Run(ctx, c, past)
		a.Blocked = v.checkout.Fence.Blocked()
		if err == nil && (c.Report != "" || v.Baseline == nil) {
			a.TestSet, err = v.storeTests(ctx, a.Shown)
		}
		if err == nil {
			a.Log, err = v.storeLog(ctx, c, a)
		}
		if err != nil {
			return p, err
		}
		if v.Baseline == nil && a.Status == verdict.Failed {
			p.obstacles[c.Name] = v.obstacle(ctx, c, a)
		}
		a.Printed = nil
		p.answers[c.Name], p.Verdict = a, p.With(a.Result)
	}

	v.usesGit = v.usesGit || read()[workspace.IndexFile]
	if original && (v.Baseline == nil || p.worthSecondPass(v.Def)) {
		if p.Rewritten, err = v.guard.Rewritten(ctx, commit, v.Workspace.Site.Work()); err != nil {
			return p, err
		}
		p.Rewritten = p.Rewritten[:min(len(p.Rewritten), maxRewritten)]
	}
	// A check that was stopped may have left half a download.
	if v.Baseline == nil && !slices.ContainsFunc(p.Failures(), func(r verdict.Result) bool { return strings.HasPrefix(r.Cause, "timed out") }) {
		if err := v.Workspace.KeepCaches(ctx, v.Project, commit, v.checkout.Fence, began); err != nil {
			return p, err
		}
	}
	pictures, err := v.Workspace.Pictures(ctx, v.Def, v.artifacts)
	p.Verdict = v.withPictures(p.Verdict, pictures)
	return p, err
}

// worthSecondPass reports whether the pass could make its commit a result, or
// the best by a metric.
func (p pass) worthSecondPass(def spec.Definition) bool {
	return p.GuardAndSetupOK() && (p.NoFailures() || slices.ContainsFunc(def.Verify, func(c spec.Check) bool { return len(p.Result(c.Name).Samples) > 0 }))
}

// showsNoTests reports whether a command passed without showing that any test ran.
func (p pass) showsNoTests(def spec.Definition) bool {
	return slices.ContainsFunc(def.Checks(spec.KindRun), func(c spec.Check) bool {
		a := p.answers[c.Name]
		return c.Metric == nil && a.Status == verdict.Passed && a.Shown.Empty()
	})
}

func (v *verification) storeTests(ctx context.Context, shown testreport.TestSet) (string, error) {
	if shown.Empty() {
		return "", nil
	}
	data, err := shown.MarshalBinary()
	if err != nil {
		return "", err
	}
	return v.Workspace.Repo.WriteBlob(ctx, data)
}

// storeLog keeps a check's whole output for the agent. It keeps none where files are hidden, since a check may print them.
func (v *verification) storeLog(ctx context.Context, c spec.Check, a check.Answer) (string, error) {
	if !v.KeepLogs || c.Quiet || len(v.Def.Hide) > 0 || a.Printed == nil {
		return "", nil
	}
	text := a.Printed.Excerpt(check.MaxLog)
	if text == "" || text == a.Output {
		return "", nil // The result has all of it.
	}
	return v.Workspace.Repo.WriteBlob(ctx, []byte(text))
}

// loadPast reads what the baseline and the best commit showed of each check.
func (v *verification) loadPast() (err error) {
	read := func(blob string) (r testreport.TestSet) {
		if blob != "" && err == nil {
			var data []byte
			if data, err = v.Workspace.Repo.ReadBlob(blob, math.MaxInt64); err == nil {
				err = r.UnmarshalBinary(data)
			}
		}
		return r
	}
	v.past = map[string]check.Past{}
	for _, c := range v.Def.Checks(spec.KindRun) {
		baseline, best := v.Baseline.Result(c.Name), v.Best.Result(c.Name)
		past := check.Past{
			Best: best, Required: read(baseline.TestSet), Excused: read(baseline.Excused),
			WasRed: baseline.Status == verdict.Failed, Overrides: v.guard.Sets, Quiet: v.guard.Quiet(c),
		}
		if c.Report != "" {
			past.BestRan = read(best.TestSet)
		}
		v.past[c.Name] = past
	}
	return err
}
