package verify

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
	"github.com/looptick/looptick/internal/workspace"
)

// maxJudgeDiff is how much of the diff a judge's prompt holds.
const maxJudgeDiff = 100 << 10

// judge asks a fresh agent about a commit, and adds the cost to judged. If the money runs out first, it marks
// judged as Unjudged.
func (v *verification) judge(ctx context.Context, c spec.Check, pictures []verdict.Picture, judged *verdict.Verdict) (verdict.Result, error) {
	r := verdict.Result{Name: c.Name, Status: verdict.Failed, Pictures: pictures}
	if len(c.Images) > 0 && len(pictures) == 0 {
		r.Cause = fmt.Sprintf("no picture in LOOPTICK_ARTIFACTS matches %s; each must be a PNG, JPEG, GIF or WebP of at most %d MB", strings.Join(c.Images, ", "), workspace.MaxPicture>>20)
		return r, nil
	}
	box, err := v.Workspace.Site.Box(workspace.JudgeBox)
	if err != nil {
		return r, err
	}
	shown, err := v.judgeCase(ctx, c, *judged, box)
	if err != nil {
		return r, err
	}
	if r.Cause = check.MissingDir(v.Workspace.Site.Work(), c); r.Cause != "" {
		return r, nil
	}
	// A malformed verdict is asked for once more.
	for range 2 {
		cost := min(v.Def.Limits.AttemptCost, v.JudgeCost.Plus(-judged.Spend.Charged()))
		if cost <= 0 {
			r.Status, judged.Unjudged = verdict.Skipped, true
			return r, nil
		}
		v.Stage("checking: " + c.Name)
		job, err := v.judgeJob(ctx, shown, pictures, box, cost)
		if err != nil {
			return r, err
		}
		opinion, report, err := agent.Judge(ctx, box, job, c.MinScore != nil)
		spend := report.Spend(c.Agent, cost)
		judged.Spend = judged.Spend.Plus(spend)
		malformed, isMalformed := errors.AsType[*agent.MalformedError](err)
		switch {
		case report.Capped && cost < v.Def.Limits.AttemptCost && spend.Charged() > 0:
			r.Status, judged.Unjudged = verdict.Skipped, true
			return r, nil
		case report.Capped:
			r.Cause = "the judge spent " + cost.String() + " and gave no verdict; raise limits.attempt-cost"
			return r, nil
		case isMalformed:
			shown.Malformed = malformed.Cause
			continue
		case err != nil:
			return r, err
		case report.Fault != nil:
			report.Fault.Message = "The judge could not be asked. " + report.Fault.Message
			return r, *report.Fault
		}
		return judgeResult(c, v.Def.Bar(), r, opinion), nil
	}
	r.Cause = "the judge gave no valid verdict in two tries: " + shown.Malformed
	return r, nil
}

// judgeResult compares a score with min-score, or else with bar, if that is not 0.
func judgeResult(c spec.Check, bar float64, r verdict.Result, o agent.Opinion) verdict.Result {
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

// judgeCase makes the judge's checkout, and gathers what it is shown. What a judge
// says goes to the executor, so it sees no hidden file either.
func (v *verification) judgeCase(ctx context.Context, c spec.Check, judged verdict.Verdict, box *sandbox.Box) (agent.Case, error) {
	shown := agent.Case{Def: v.Def, Issue: v.Issue, Task: v.Task, Check: c}
	shown.Results = slices.DeleteFunc(slices.Clone(judged.Results), func(r verdict.Result) bool { return r.Status == verdict.Skipped })
	for i, r := range shown.Results {
		if r.Original {
			shown.Results[i].Status = verdict.Passed // It passes on this commit, and a doubt says the rest.
		}
	}
	visible, err := v.guard.Visible(ctx, v.View(v.Commit))
	if err != nil {
		return shown, err
	}
	if err := errors.Join(v.Workspace.Fresh(ctx, visible, box), readOnly(v.Workspace.Site.Work())); err != nil {
		return shown, err
	}
	stats, err := v.Workspace.Repo.Stats(ctx, visible.Start, visible.Commit)
	if err != nil {
		return shown, err
	}
	diff, whole, err := v.Workspace.Repo.Patch(ctx, visible.Start, visible.Commit, maxJudgeDiff)
	shown.Diff, shown.Cut, shown.Paths = diff, !whole, v.Workspace.Summarize(stats).Paths
	return shown, err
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

func (v *verification) judgeJob(ctx context.Context, shown agent.Case, pictures []verdict.Picture, box *sandbox.Box, cost spec.USD) (agent.Job, error) {
	c := shown.Check
	job, err := agent.NewJob(ctx, v.Workspace, v.Project, c.Agent, box, v.Attempt, func(out workspace.Outbox) error {
		for _, p := range pictures {
			data, err := v.Workspace.Repo.ReadBlob(p.Blob, workspace.MaxPicture)
			file := filepath.Join(out.Artifacts, p.Name)
			if err := errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644)); err != nil {
				return err
			}
			shown.Pictures = append(shown.Pictures, file)
		}
		return nil
	})
	if err != nil {
		return job, err
	}
	job.Cost, job.Timeout = cost, c.Timeout.Std()
	job.Dir = filepath.Join(job.Dir, c.Dir)
	job.Prompt, err = shown.Prompt()
	return job, err
}

// withPictures notes on each judge's check what it is to see. A picture that the
// checks took of the commit replaces one of that name which the agent left.
func (v *verification) withPictures(judged verdict.Verdict, taken []verdict.Picture) verdict.Verdict {
	if v.Baseline == nil {
		return judged
	}
	for _, p := range v.Pictures {
		if !slices.ContainsFunc(taken, func(other verdict.Picture) bool { return other.Name == p.Name }) {
			taken = append(taken, p)
		}
	}
	for _, c := range v.Def.Checks(spec.KindJudge) {
		var wanted spec.Globs
		for _, pattern := range c.Images {
			wanted = append(wanted, pattern, workspace.PictureName(pattern))
		}
		r := judged.Result(c.Name)
		r.Pictures = slices.DeleteFunc(slices.Clone(taken), func(p verdict.Picture) bool { return !wanted.Match(p.Name) })
		r.Pictures = r.Pictures[:min(len(r.Pictures), workspace.MaxPictures)]
		judged = judged.With(r)
	}
	return judged
}
