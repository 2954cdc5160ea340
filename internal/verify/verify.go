// Package verify takes a definition and two commits, and returns a verdict. It knows
// nothing of runs, so a tick, `preflight` and `recheck` all ask it in the same way.
package verify

import (
	"context"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/verify/check"
	"github.com/looptick/looptick/internal/verify/guard"
	"github.com/looptick/looptick/internal/workspace"
)

// A Verifier reaches verdicts in one workspace.
type Verifier struct {
	Workspace *workspace.Workspace
	// Forge and Remote serve the `github` and `ci` checks. They hold the token,
	// and are nil where GitHub is not at hand.
	Forge  check.Forge
	Remote Pusher

	guard *guard.Guard
}

// A Pusher moves the branch on which CI is asked about a commit.
type Pusher interface {
	Update(ctx context.Context, updates []git.RefUpdate) error
}

// A Request asks for the verdict on one commit. Project and Commit are enough for the starting commit.
type Request struct {
	workspace.Project
	// Commit is Base, or a child of Base.
	Commit string
	// Baseline is the verdict on Base, and is nil when that is what the request asks for. Best is the verdict on the
	// best commit so far. A regression from it must show twice.
	Baseline *verdict.Verdict
	Best     verdict.Verdict
	// BestCommit is the commit that Best is about. Without it, no check is skipped for its paths.
	BestCommit string
	// Merge is set if the work is to complete a merge.
	Merge *Merge
	// Upstream is the base branch's commit, for checks that tolerate its failures.
	Upstream string
	// Attempt is the number of the attempt that made Commit, and Attempts how many there have been.
	Attempt, Attempts int
	// Unchanged says that Commit is the best commit again, so only an external check can differ.
	Unchanged bool
	// TestsAccepted says that a person has accepted the commit's changes to the tests.
	TestsAccepted bool
	// NoEvidence leaves out the probes, and the second look at a failing start.
	NoEvidence bool
	// KeepLogs stores each check's whole output, for a later attempt.
	KeepLogs bool
	// Foreign says that Commit is no agent's attempt, so a rule that it breaks is a doubt and no refusal.
	Foreign bool
	// Partial is the verdict so far, if verifying has stopped for CI or for another job.
	Partial *verdict.Verdict
	// CIBranch is where the commit is pushed for a `ci` check.
	CIBranch string
	// Issue, Task and Pictures, which the agent left, are for a judge. With NoJudge, none can be asked here.
	Issue    agent.Issue
	Task     string
	Pictures []verdict.Picture
	NoJudge  bool
	// JudgeCost is the most that the judges may spend together.
	JudgeCost spec.USD
}

// isDue reports whether a check is made even though another has failed. If none
// has, every check is made, since the commit may be the result.
func (r Request) isDue(c spec.Check) bool {
	return c.Every <= 1 || r.Baseline == nil || r.Attempts%c.Every == 0
}

// Guard returns the guard for a definition and a starting commit.
func (v *Verifier) Guard(ctx context.Context, p workspace.Project) (_ *guard.Guard, err error) {
	if v.guard == nil || !v.guard.IsFor(p.Def, p.Base) {
		v.guard, err = guard.New(ctx, v.Workspace.Repo, p.Def, p.Base, v.Workspace.SecretsOf(p.Def))
	}
	return v.guard, err
}

// Verify returns the verdict on a commit. Cheap checks come first, and CI, a judge or a
// person is asked only when the rest pass. The verdict's Spend is valid with an error too.
func (v *Verifier) Verify(ctx context.Context, r Request) (verdict.Verdict, error) {
	return v.watchingDisk(ctx, (&verification{Verifier: v, Request: r}).run)
}

// watchingDisk returns a fault in place of a failure that a full disk has caused, so that no commit is blamed for it.
func (v *Verifier) watchingDisk(ctx context.Context, check func(context.Context) (verdict.Verdict, error)) (verdict.Verdict, error) {
	disk := v.Workspace.WatchDisk()
	judged, err := check(ctx)
	var printed []string
	for _, failure := range judged.Failures() {
		printed = append(printed, failure.Output)
	}
	if disk.Stop(); (err != nil || len(printed) > 0) && disk.Filled(err, printed...) {
		return judged, v.Workspace.DiskFault("the checks ran")
	}
	return judged, err
}

// A verification is one request while it is being answered.
type verification struct {
	*Verifier
	Request
	found       guard.Findings // empty for the starting commit
	mergeDoubts []verdict.Doubt
	past        map[string]check.Past

	// checkout is the latest, and artifacts its LOOPTICK_ARTIFACTS.
	checkout  check.Checkout
	artifacts string
	// judged is the commit whose pass decided the verdict, and took the time of the first pass.
	judged string
	took   time.Duration
	// usesGit says that a check has read git's index.
	usesGit bool
}

func (v *verification) run(ctx context.Context) (judged verdict.Verdict, err error) {
	if v.Unchanged && !slices.ContainsFunc(v.Def.Verify, spec.Check.External) {
		return judged, nil
	}
	// An interrupted commit is stored for later, so the guard, which keeps secrets
	// out of the store, always gets to finish.
	if err := v.inspect(context.WithoutCancel(ctx)); len(v.found.Breaches) > 0 && !v.Foreign || err != nil {
		return verdict.Verdict{Breaches: v.found.Breaches}, err
	}
	if v.Partial != nil {
		judged = *v.Partial
	} else if judged, err = v.localWithHosts(ctx); !judged.GuardAndSetupOK() || err != nil {
		return judged, err
	} else if judged, err = v.withEvidence(ctx, judged); err != nil {
		return judged, err
	}
	judged, err = v.ask(ctx, judged)
	return v.withGuardDoubts(judged), err
}

func (v *verification) inspect(ctx context.Context) (err error) {
	if _, err = v.Guard(ctx, v.Project); err != nil || v.Baseline == nil {
		return err
	}
	v.found, err = v.guard.Inspect(ctx, v.Commit)
	if v.TestsAccepted {
		v.found.Resets, v.found.NewExits = nil, nil
	}
	if v.Merge != nil && err == nil {
		return v.inspectMerge()
	}
	return err
}
