package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/verify/check"
)

// maxJudgeDiff is how much of the diff a judge's prompt holds.
const maxJudgeDiff = 100 << 10

// judge puts a commit to a fresh agent, and adds what that cost to verdict.
func (v *verifier) judge(ctx context.Context, c spec.Check, pictures []verdict.Picture, judged *verdict.Verdict) (verdict.Result, error) {
	r := verdict.Result{Name: c.Name, Status: verdict.Failed, Pictures: pictures}
	if len(c.Images) > 0 && len(pictures) == 0 {
		r.Cause = fmt.Sprintf("no picture in LOOPTICK_ARTIFACTS matches %s; each must be a PNG, JPEG, GIF or WebP of at most %d MB", strings.Join(c.Images, ", "), maxPicture>>20)
		return r, nil
	}
	box, err := v.Site.Box(judgeBox)
	if err != nil {
		return r, err
	}
	hearing, err := v.hearing(ctx, c, *judged, box)
	if err != nil {
		return r, err
	}
	if r.Cause = check.MissingDir(v.Site.Work(), c); r.Cause != "" {
		return r, nil
	}
	// A malformed verdict is asked for once more.
	for range 2 {
		v.Observer.Stage(v.s, "checking: "+c.Name)
		job, err := v.judgeJob(ctx, hearing, pictures, box)
		if err != nil {
			return r, err
		}
		opinion, report, err := agent.Judge(ctx, box, job, c.MinScore != nil)
		judged.Spend = judged.Spend.Plus(report.Spend(v.s, c.Agent))
		malformed, isMalformed := errors.AsType[*agent.MalformedError](err)
		switch {
		case isMalformed:
			hearing.Malformed = malformed.Cause
			continue
		case err != nil:
			return r, err
		case report.Fault != nil:
			report.Fault.Message = "The judge could not be asked. " + report.Fault.Message
			return r, faultError{*report.Fault}
		}
		return ruling(c, v.s.Def.Bar(), r, opinion), nil
	}
	r.Cause = "the judge gave no valid verdict in two tries: " + hearing.Malformed
	return r, nil
}

// ruling holds a score to min-score, or else to bar, if that is not 0.
func ruling(c spec.Check, bar float64, r verdict.Result, o agent.Opinion) verdict.Result {
	passed := o.Passed
	r.Cause, r.Output = "the judge says no", o.Reason
	if c.MinScore != nil {
		passed, r.Score = *o.Score >= *c.MinScore, o.Score
		r.Cause = fmt.Sprintf("score %s, where min-score is %s", verdict.Number(*o.Score), verdict.Number(*c.MinScore))
	} else if bar > 0 && o.Score != nil {
		if r.Score = o.Score; *o.Score < bar {
			passed, r.Cause = false, fmt.Sprintf("score %s, where the bar is %s", verdict.Number(*o.Score), verdict.Number(bar))
		}
	}
	if passed {
		r.Status, r.Cause = verdict.Passed, ""
		return r
	}
	if o.SuggestedFix != "" {
		r.Output += "\nSuggested fix: " + o.SuggestedFix
	}
	said := output.New(strings.Clone)
	_, _ = said.Write([]byte(r.Output))
	if r.Fingerprint = said.Fingerprint(); r.Fingerprint != "" {
		r.Fingerprint += r.Cause
	}
	return r
}

// hearing makes the judge's checkout, and gathers what it is shown. What a judge
// says goes to the executor, so it sees no hidden file either.
func (v *verifier) hearing(ctx context.Context, c spec.Check, judged verdict.Verdict, box *sandbox.Box) (agent.Case, error) {
	trial := v.s.Open()
	hearing := agent.Case{Def: v.s.Def, Origin: v.s.Origin, Check: c}
	hearing.Results = slices.DeleteFunc(slices.Clone(judged.Results), func(r verdict.Result) bool { return r.Status == verdict.Skipped })
	visible, err := v.guard.Visible(ctx, viewOf(v.s, trial.Commit.SHA))
	if err != nil {
		return hearing, err
	}
	if err := errors.Join(v.fresh(ctx, visible, box), readOnly(v.Site.Work())); err != nil {
		return hearing, err
	}
	changes, err := v.changes(ctx, visible.Start, visible.Commit)
	if err != nil {
		return hearing, err
	}
	diff, whole, err := v.Repo.Patch(ctx, visible.Start, visible.Commit, maxJudgeDiff)
	hearing.Diff, hearing.Cut, hearing.Paths = diff, !whole, changes.Paths
	return hearing, err
}

// readOnly makes a stray write fail. One that gets past it is thrown away with
// the checkout.
func readOnly(dir string) error {
	return filepath.WalkDir(dir, func(file string, d fs.DirEntry, err error) error {
		if err != nil || d.Type()&fs.ModeSymlink != 0 {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		return os.Chmod(file, info.Mode()&^0o222)
	})
}

func (v *verifier) judgeJob(ctx context.Context, hearing agent.Case, pictures []verdict.Picture, box *sandbox.Box) (agent.Job, error) {
	c := hearing.Check
	job, err := v.job(ctx, v.s, c.Agent, box, v.s.Open().Attempt, func(out outbox) error {
		for _, p := range pictures {
			data, err := v.Repo.ReadBlob(p.Blob, maxPicture)
			file := filepath.Join(out.artifacts, p.Name)
			if err := errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644)); err != nil {
				return err
			}
			hearing.Pictures = append(hearing.Pictures, file)
		}
		return nil
	})
	if err != nil {
		return job, err
	}
	// The attempt under way is judged even if it has spent the budget.
	job.Cost, job.Timeout = v.s.Def.Limits.AttemptCost, c.Timeout.Std()
	job.Dir = filepath.Join(job.Dir, c.Dir)
	job.Prompt, err = hearing.Prompt()
	return job, err
}
