package verify

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/workflow"
	"github.com/looptick/looptick/internal/verify/check"
)

// ask makes the checks that need no checkout of their own, cheapest first. It
// stops at one that waits for CI or for money, and carries on from there when it is called again.
func (v *verification) ask(ctx context.Context, judged verdict.Verdict) (verdict.Verdict, error) {
	if v.Baseline == nil {
		if err := v.checkWorkflows(); err != nil {
			return judged, v.fromForge(ctx, err)
		}
	}
	for _, kind := range spec.Kinds() {
		for _, c := range slices.DeleteFunc(v.Def.Checks(kind), spec.Check.Local) {
			if judged.Unjudged {
				return judged, nil
			}
			r, err := v.askOne(ctx, c, &judged)
			if judged = judged.With(r); r.Status == verdict.Pending || err != nil {
				return judged, err
			}
		}
	}
	return judged, nil
}

// checkWorkflows finds out before any spend whether CI could be asked. No attempt
// can change the answer, as workflows are protected.
func (v *verification) checkWorkflows() error {
	for _, c := range v.Def.Checks(spec.KindCI) {
		files, err := v.Workspace.Repo.ReadDir(v.Commit, workflow.Dir)
		if err != nil {
			return err
		}
		if !slices.Contains(files, c.CI) {
			return ghapi.CannotStart(c.CI, "the starting commit has no such file")
		}
		if file, err := v.Workspace.Repo.ReadFile(v.Commit, path.Join(workflow.Dir, c.CI), spec.MaxSize); err == nil && !workflow.Startable(file) {
			return ghapi.CannotStart(c.CI, "it lacks the trigger")
		}
	}
	return nil
}

func (v *verification) askOne(ctx context.Context, c spec.Check, judged *verdict.Verdict) (verdict.Result, error) {
	r, before := judged.Result(c.Name), v.Best.Result(c.Name)
	switch kind := c.Kind(); {
	case kind == spec.KindGitHub && r.Status == verdict.Skipped && (v.isDue(c) || judged.NoFailures()):
		return v.count(ctx, c)
	case kind == spec.KindCI && r.CI != nil:
		return v.afterCI(ctx, c, r, judged)
	case r.Status != verdict.Skipped || !judged.NoFailures():
		return r, nil
	case v.Unchanged && (before.Status == verdict.Passed || before.Status == verdict.Failed):
		// Asking again about the same commit would only be a second chance at a different answer.
		return before, nil
	case kind == spec.KindCI:
		return v.askCI(ctx, c, v.Commit)
	case v.Baseline == nil:
		return r, nil
	case kind == spec.KindJudge && v.NoJudge:
		return r, ErrNoJudge
	case kind == spec.KindJudge:
		return v.judge(ctx, c, r.Pictures, judged)
	case kind == spec.KindManual:
		r.Status = verdict.Asked
		return r, nil
	default:
		return r, fmt.Errorf("verify.askOne has no case for a %s check", kind)
	}
}

// ErrNoForge stops a run that was started with access to GitHub, and is resumed without it.
var ErrNoForge = verdict.Fault{Message: "A `github` or `ci` check needs GitHub; set GITHUB_TOKEN, and for `ci` pass --remote."}

// fromForge turns an error of GitHub's into a fault.
func (v *verification) fromForge(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	setup := ghapi.IsPermanent(err)
	refusal, refused := errors.AsType[*git.RefusedError](err)
	// The next tick moves the work to a base that has today's workflows.
	refused = refused && !refusal.OverWorkflow()
	return verdict.Fault{Permanent: setup || refused, Message: v.Workspace.Clean(err.Error())}
}

func (v *verification) count(ctx context.Context, c spec.Check) (verdict.Result, error) {
	if v.Forge == nil {
		return verdict.Result{}, ErrNoForge
	}
	v.Stage("checking: " + c.Name)
	r, err := check.Count(ctx, v.Forge, c)
	return r, v.fromForge(ctx, err)
}

func (v *verification) askCI(ctx context.Context, c spec.Check, commit string) (r verdict.Result, err error) {
	if v.Forge == nil || v.Remote == nil {
		return r, ErrNoForge
	}
	v.Stage("starting " + c.CI)
	branch := v.CIBranch
	if err = v.Workspace.Repo.PushLFS(ctx, v.Base, commit); err != nil {
		return r, v.fromForge(ctx, fmt.Errorf("uploading LFS files: %w", err))
	}
	if err = v.Remote.Update(ctx, []git.RefUpdate{{Ref: git.BranchRef(branch), New: commit, Force: true}}); err != nil {
		return r, v.fromForge(ctx, fmt.Errorf("pushing the branch %s: %w", branch, err))
	}
	if r, err = check.AskCI(ctx, v.Forge, c, branch, commit); err != nil {
		_ = v.Remote.Update(context.WithoutCancel(ctx), []git.RefUpdate{{Ref: git.BranchRef(branch), Force: true}}) // The branch is removed only to be tidy.
	}
	return r, v.fromForge(ctx, err)
}

// afterCI holds CI's answer to the rules of any other check: a regression must
// show twice, and changed tests must pass as they were at the start too.
func (v *verification) afterCI(ctx context.Context, c spec.Check, r verdict.Result, judged *verdict.Verdict) (verdict.Result, error) {
	switch {
	case r.Behind(c, v.Best.Result(c.Name)) && !r.CI.Again:
		again, err := v.askCI(ctx, c, v.Commit)
		if err == nil {
			again.CI.Again = true
		}
		return again, err
	case r.Status == verdict.Passed && !r.Original && len(v.found.Resets) > 0:
		restored, err := v.guard.Restore(ctx, v.found, v.found.Resets)
		if err != nil {
			return r, err
		}
		second, err := v.askCI(ctx, c, restored.SHA)
		second.Original, judged.Restored = true, v.guard.Name(v.found.Resets)
		return second, err
	default:
		return r, nil
	}
}

// ErrNoJudge stops a verdict at a judge, where no model key is at hand.
var ErrNoJudge = errors.New("a judge is asked only in the verify job")
