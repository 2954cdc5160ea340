package intake

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/output"
)

// CI is the part of GitHub's API that reads and repeats workflow runs.
type CI interface {
	RunsAt(ctx context.Context, commit string) ([]ghapi.CIRun, error)
	CIRun(ctx context.Context, id int64) (ghapi.CIRun, error)
	LastRunOn(ctx context.Context, workflow int64, branch string) (ghapi.CIRun, error)
	RerunFailed(ctx context.Context, id int64) error
	Failures(ctx context.Context, run int64) ([]ghapi.FailedJob, error)
}

// These bound what CI's failures add to the log and to a prompt.
const (
	maxLogs        = 16 << 10
	maxAnnotations = 10
)

const heldForApproval = "action_required"

func failed(conclusion string) bool { return conclusion == "failure" || conclusion == "timed_out" }

// isCI reports whether a workflow run checks this repository's code, and is not looptick's own.
func (h *Handler) isCI(run ghapi.CIRun) bool {
	return !run.Fork && run.File != h.Workflow && run.File != h.Step.Running
}

// ciTask returns the task for the failures on a pull request's head, and the events for those that need none.
// The task is a merge if the base branch had the same failure, and has been fixed.
func (h *Handler) ciTask(ctx context.Context, s loop.State, pull ghapi.Pull) (_ *loop.Task, excuses []loop.Payload, err error) {
	runs, err := h.Forge.RunsAt(ctx, pull.Head)
	if err != nil {
		return nil, nil, err
	}
	runs = slices.DeleteFunc(runs, func(r ghapi.CIRun) bool {
		return !h.isCI(r) || r.Branch != pull.Branch || !slices.Contains([]string{"pull_request", "pull_request_target", "push"}, r.Event)
	})
	task, latest := loop.Task{Kind: loop.FixCI}, time.Time{}
	for _, run := range runs {
		excuse := func(why loop.Excuse) {
			excuses = append(excuses, loop.Excused{Key: runKey(run, run.Attempt), Why: why, Workflow: run.Name, URL: run.URL, Commit: run.Commit})
		}
		switch key := runKey(run, run.Attempt); {
		case run.Conclusion == heldForApproval:
			h.Log.Note(run.Name + " has not failed: it waits for a writer's approval.")
		case s.Handled(key) && failed(run.Conclusion) && s.Idle() && s.BlamesBase(pull.Head):
			if last, err := h.Forge.LastRunOn(ctx, run.WorkflowID, pull.Base); err != nil {
				return nil, excuses, err
			} else if last.Conclusion == "success" {
				if merge, err := h.mergeTask(ctx, s, pull); merge != nil || err != nil {
					return merge, excuses, err
				}
			}
		case s.Handled(key):
		case run.Conclusion == "success" && run.Attempt == 2 && s.Handled(runKey(run, 1)):
			excuse(loop.PassedAgain)
		case failed(run.Conclusion):
			jobs, why, err := h.examine(ctx, run, pull.Base, run.Event == "pull_request" || s.Def.On.CIFailure.Names(run.Name, run.File))
			if err != nil {
				return nil, excuses, err
			} else if why != "" {
				excuse(why)
				continue
			}
			task.Keys, task.Jobs = append(task.Keys, key), append(task.Jobs, jobs...)
			latest = slices.MaxFunc([]time.Time{latest, run.Updated}, time.Time.Compare)
		}
	}
	if len(task.Keys) == 0 {
		return nil, excuses, nil
	}
	// Other workflows often fail for the same cause, and soon after.
	if len(excuses) > 0 || slices.ContainsFunc(runs, func(r ghapi.CIRun) bool { return r.Conclusion == "" }) {
		task.After = afterQuiet(latest)
	}
	task.Jobs = h.excerpts(task.Jobs)
	return &task, excuses, nil
}

func runKey(run ghapi.CIRun, attempt int) string { return fmt.Sprintf("ci %d %d", run.ID, attempt) }

// examine returns a failed run's jobs, or else why it needs no work. base is "" for a run on no pull request.
func (h *Handler) examine(ctx context.Context, run ghapi.CIRun, base string, mayRerun bool) (jobs []loop.FailedJob, why loop.Excuse, err error) {
	failures, err := h.Forge.Failures(ctx, run.ID)
	if err != nil {
		return nil, "", err
	}
	if same, err := h.failsOn(ctx, base, run, failures); same || err != nil {
		return nil, loop.BaseFails, err
	}
	if mayRerun && run.Attempt == 1 {
		if again, err := h.rerun(ctx, run); again || err != nil {
			return nil, loop.Rerunning, err
		}
	}
	for _, f := range failures {
		if f.Unread {
			break
		}
		jobs = append(jobs, loop.FailedJob{Workflow: run.Name, Name: f.Name, Step: f.Step, URL: f.URL, Log: f.Log, Annotations: f.Annotations})
	}
	if len(jobs) == 0 {
		jobs = []loop.FailedJob{{Workflow: run.Name, URL: run.URL}}
	}
	return jobs, "", nil
}

// failsOn reports whether the workflow's last run on a branch has each of these failures too.
func (h *Handler) failsOn(ctx context.Context, branch string, run ghapi.CIRun, failures []ghapi.FailedJob) (bool, error) {
	if branch == "" || len(failures) == 0 {
		return false, nil
	}
	last, err := h.Forge.LastRunOn(ctx, run.WorkflowID, branch)
	if !failed(last.Conclusion) || err != nil {
		return false, err
	}
	theirs, err := h.Forge.Failures(ctx, last.ID)
	return err == nil && !slices.ContainsFunc(failures, func(f ghapi.FailedJob) bool {
		return !slices.ContainsFunc(theirs, func(t ghapi.FailedJob) bool {
			return t.Name == f.Name && t.Step == f.Step && (f.Unread || output.FailsWithin(f.Log, t.Log))
		})
	}), err
}

// rerun repeats a run's failed jobs, and reports whether they are being repeated. GitHub refuses that for an old run,
// and also if someone else has just asked.
func (h *Handler) rerun(ctx context.Context, run ghapi.CIRun) (bool, error) {
	refusal := h.Forge.RerunFailed(ctx, run.ID)
	if refusal == nil {
		return true, nil
	}
	now, err := h.Forge.CIRun(ctx, run.ID)
	if now.Attempt > run.Attempt || err != nil {
		return err == nil, err
	}
	h.Log.Warn(run.Name + " was not re-run: " + refusal.Error())
	return false, nil
}

// excerpts redacts and bounds the jobs' texts.
func (h *Handler) excerpts(jobs []loop.FailedJob) []loop.FailedJob {
	jobs = jobs[:min(len(jobs), loop.MaxFailedJobs)]
	line := func(text string) string { return markdown.OneLine(h.Commands.Secrets.Redact(text), 300) }
	for i, job := range jobs {
		job.Workflow, job.Name, job.Step = line(job.Workflow), line(job.Name), line(job.Step)
		job.Log = markdown.Excerpt(h.Commands.Secrets.Redact(job.Log), maxLogs/len(jobs))
		job.Annotations = job.Annotations[:min(len(job.Annotations), maxAnnotations)]
		for j, text := range job.Annotations {
			job.Annotations[j] = line(text)
		}
		jobs[i] = job
	}
	return jobs
}
