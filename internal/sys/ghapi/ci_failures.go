package ghapi

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

const maxFailedJobs = 5

// A FailedJob is what a job of a workflow run tells of its failure. All its text is untrusted.
type FailedJob struct {
	Name, Step, URL string
	Log             string   // Log is the failing step's output, or "" if GitHub no longer has it.
	Annotations     []string // Each is "path:line: message", or only the message if it is about no file.
	Unread          bool     // Unread says that Log and Annotations were not fetched, as only the first few jobs' are.
}

// Failures returns the jobs that failed in a run's latest attempt.
func (c *Client) Failures(ctx context.Context, run int64) (failures []FailedJob, err error) {
	all, err := everyPage(func(page *gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
		list, resp, err := c.api.Actions.ListWorkflowJobs(ctx, c.owner, c.repo, run, &gh.ListWorkflowJobsOptions{ListOptions: *page})
		if err != nil {
			return nil, nil, err
		}
		return list.Jobs, resp, nil
	})
	if err != nil {
		return nil, explain(err, "actions: write", "read a workflow run's jobs")
	}
	// A job that runs out of time is cancelled, but so are the others in a failed job's matrix.
	blamed := failed
	if !slices.ContainsFunc(all, func(j *gh.WorkflowJob) bool { return failed(j.GetConclusion()) }) {
		blamed = func(conclusion string) bool { return conclusion == "cancelled" }
	}
	jobs := slices.DeleteFunc(all, func(j *gh.WorkflowJob) bool { return !blamed(j.GetConclusion()) })
	annotated := true
	for n, job := range jobs {
		var step *gh.TaskStep
		if i := slices.IndexFunc(job.Steps, func(s *gh.TaskStep) bool { return failed(s.GetConclusion()) || s.GetConclusion() == "cancelled" }); i >= 0 {
			step = job.Steps[i]
		}
		f := FailedJob{Name: job.GetName(), Step: step.GetName(), URL: job.GetHTMLURL(), Unread: n >= maxFailedJobs}
		if f.Unread {
			failures = append(failures, f)
			continue
		}
		if f.Log, err = c.jobLog(ctx, job.GetID(), step.GetCompletedAt().Time); err != nil {
			return nil, err
		}
		if annotated {
			f.Annotations, annotated = c.annotations(ctx, job)
		}
		failures = append(failures, f)
	}
	return failures, nil
}

// jobLog returns the output of a job's step that failed at that time.
func (c *Client) jobLog(ctx context.Context, job int64, ended time.Time) (string, error) {
	req, err := c.api.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", c.owner, c.repo, job), nil)
	if err != nil {
		return "", err
	}
	resp, err := c.api.BareDo(ctx, req)
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusGone {
		return "", nil
	} else if err != nil {
		return "", explain(err, "actions: write", "read a job's log")
	}
	defer func() { _ = resp.Body.Close() }()
	return failingStep(resp.Body, ended), context.Cause(ctx)
}

// annotations returns a job's errors and its warnings about files, if the token can read them.
func (c *Client) annotations(ctx context.Context, job *gh.WorkflowJob) (lines []string, ok bool) {
	check, _ := strconv.ParseInt(path.Base(job.GetCheckRunURL()), 10, 64) // No check has the id 0.
	list, _, err := c.checks.Checks.ListCheckRunAnnotations(ctx, c.owner, c.repo, check, &gh.ListOptions{PerPage: 50})
	for _, a := range list {
		switch level, message := a.GetAnnotationLevel(), a.GetMessage(); {
		case level == "notice":
		case a.GetPath() != ".github": // The runner gives that path to whatever has none.
			lines = append(lines, fmt.Sprintf("%s:%d: %s", a.GetPath(), a.GetStartLine(), message))
		case level == "failure" && !strings.HasPrefix(message, "Process completed with exit code"):
			lines = append(lines, message)
		}
	}
	return lines, err == nil
}
