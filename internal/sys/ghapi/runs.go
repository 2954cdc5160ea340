package ghapi

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/sys/workflow"
)

// A Run is a workflow run. Its Conclusion is "" until it has completed.
type Run struct {
	ID         int64
	Conclusion string
	URL        string
}

func runOf(run *gh.WorkflowRun) Run {
	r := Run{ID: run.GetID(), URL: run.GetHTMLURL()}
	if run.GetStatus() == "completed" {
		r.Conclusion = run.GetConclusion()
	}
	return r
}

// Died reports whether a workflow run with that conclusion may have left its work undone.
func Died(conclusion string) bool { return conclusion != "success" && conclusion != "skipped" }

// Running reports whether an attempt of a workflow run may still be in progress. It is true if GitHub
// cannot say.
func (c *Client) Running(ctx context.Context, id int64, attempt int) bool {
	run, _, err := c.api.Actions.GetWorkflowRunByID(ctx, c.owner, c.repo, id)
	if err != nil {
		return statusOf(err) != http.StatusNotFound
	}
	return run.GetStatus() != "completed" && run.GetRunAttempt() <= attempt
}

// Dispatched returns the runs of a workflow that dispatches made in a span of time.
func (c *Client) Dispatched(ctx context.Context, file string, from, to time.Time) (runs []Run, err error) {
	filter := gh.ListWorkflowRunsOptions{Event: workflow.DispatchEvent, Created: from.UTC().Format(time.RFC3339) + ".." + to.UTC().Format(time.RFC3339)}
	list, err := c.listRuns(ctx, file, filter, func(run *gh.WorkflowRun) bool {
		created := run.GetCreatedAt().Unix()
		return run.GetEvent() == filter.Event && from.Unix() <= created && created <= to.Unix()
	})
	for _, run := range list {
		runs = append(runs, runOf(run))
	}
	return runs, explain(err, "actions: write", "list the workflow's runs")
}

// LatestRun returns the last run of a workflow that was dispatched on a branch
// at a commit, or the zero Run.
func (c *Client) LatestRun(ctx context.Context, file, branch, commit string) (Run, error) {
	filter := gh.ListWorkflowRunsOptions{Branch: branch, HeadSHA: commit, Event: workflow.DispatchEvent}
	list, err := c.listRuns(ctx, file, filter, func(run *gh.WorkflowRun) bool {
		return run.GetHeadBranch() == branch && run.GetHeadSHA() == commit && run.GetEvent() == filter.Event
	})
	if len(list) == 0 {
		return Run{}, noSuchCI(file, err)
	}
	return runOf(list[0]), nil
}

// FailedJobs names the jobs and steps that failed in a workflow run.
func (c *Client) FailedJobs(ctx context.Context, run int64) ([]string, error) {
	list, _, err := c.api.Actions.ListWorkflowJobs(ctx, c.owner, c.repo, run, &gh.ListWorkflowJobsOptions{ListOptions: gh.ListOptions{PerPage: 100}})
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, explain(err, "actions: write", "read a workflow run's jobs")
	}
	var names []string
	for _, job := range list.Jobs {
		if conclusion := job.GetConclusion(); conclusion == "success" || conclusion == "skipped" {
			continue
		}
		names = append(names, fmt.Sprintf("job %s: %s", job.GetName(), job.GetConclusion()))
		for _, step := range job.Steps {
			if step.GetConclusion() == "failure" {
				names = append(names, "  step "+step.GetName())
			}
		}
	}
	return names, nil
}

// A FailedRun is a workflow run that failed.
type FailedRun struct {
	Workflow                   string // Workflow is the path of the workflow's file.
	Event, Branch, Commit, URL string
	Began                      time.Time
}

// FailedRuns returns the repository's latest 100 failed workflow runs, newest first.
func (c *Client) FailedRuns(ctx context.Context) (runs []FailedRun, err error) {
	list, _, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.repo,
		&gh.ListWorkflowRunsOptions{Status: "failure", ListOptions: gh.ListOptions{PerPage: 100}})
	if err != nil {
		return nil, explain(err, "actions: read", "list the failed workflow runs")
	}
	for _, run := range list.WorkflowRuns {
		file, _, _ := strings.Cut(run.GetPath(), "@") // A ref may follow.
		runs = append(runs, FailedRun{file, run.GetEvent(), run.GetHeadBranch(), run.GetHeadSHA(), run.GetHTMLURL(), run.GetCreatedAt().Time})
	}
	return runs, nil
}
