package check

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/workspace"
)

// Forge is the part of GitHub's API that the `github` and `ci` checks use. looptick calls it directly, because no
// sandbox may hold the token.
type Forge interface {
	CountIssues(ctx context.Context, query string) (int, error)
	StartWorkflow(ctx context.Context, workflow, branch string) error
	LatestRun(ctx context.Context, workflow, branch, commit string) (ghapi.Run, error)
	FailedJobs(ctx context.Context, run int64) ([]string, error)
}

// Count runs a `github` check.
func Count(ctx context.Context, forge Forge, c spec.Check) (verdict.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout.Std())
	defer cancel()
	n, err := forge.CountIssues(ctx, c.GitHub)
	r := passed(c)
	if r.Count = &n; n > c.AtMost {
		r.Status, r.Cause = verdict.Failed, fmt.Sprintf("%d found, where at most %d may be", n, c.AtMost)
		r.Fingerprint = r.Cause
	}
	return r, err
}

// AskCI starts a `ci` check's workflow on a branch that is at commit.
func AskCI(ctx context.Context, forge Forge, c spec.Check, branch, commit string) (verdict.Result, error) {
	// The branch may have been at this commit before, and a workflow run from then must not count.
	earlier, err := forge.LatestRun(ctx, c.CI, branch, commit)
	if err == nil {
		err = startOnce(ctx, forge, c.CI, branch, commit, earlier.ID)
	}
	return verdict.Result{Name: c.Name, Status: verdict.Pending, CI: &verdict.CIRun{Commit: commit, After: earlier.ID}}, err
}

// runAppears is how long GitHub is given to list the workflow run of a dispatch whose reply was lost.
const runAppears = 3 * time.Second

// startOnce dispatches a workflow. After a failure it looks for a run later than earlier, before it tries again.
func startOnce(ctx context.Context, forge Forge, file, branch, commit string, earlier int64) (err error) {
	for range 3 {
		if err = forge.StartWorkflow(ctx, file, branch); err == nil || ghapi.IsPermanent(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(runAppears):
		}
		if run, err := forge.LatestRun(ctx, file, branch, commit); run.ID > earlier || err != nil {
			return err
		}
	}
	return err
}

// LookAtCI updates a pending result with the workflow run's conclusion, if it has one yet.
func LookAtCI(ctx context.Context, forge Forge, c spec.Check, branch string, r verdict.Result) (verdict.Result, error) {
	run, err := forge.LatestRun(ctx, c.CI, branch, r.CI.Commit)
	if err != nil || run.ID <= r.CI.After || run.Conclusion == "" {
		return r, err
	}
	// GitHub lets "skipped" and "neutral" pass, but they have checked nothing.
	if run.Conclusion == "success" {
		r.Status = verdict.Passed
		return r, nil
	}
	jobs, err := forge.FailedJobs(ctx, run.ID)
	r.Status, r.Cause = verdict.Failed, "the workflow's conclusion is "+run.Conclusion
	r.Output = output.Cut(strings.Join(append(jobs, run.URL), "\n"), workspace.MaxOutput)
	return r, err
}
