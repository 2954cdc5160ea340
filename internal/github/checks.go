package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	gh "github.com/google/go-github/v66/github"
)

var scoped = regexp.MustCompile(`(^|\s)(repo|org|user):`)

// CountIssues returns how many issues and pull requests a search finds. Unless
// the query says where to look, it looks in this repository.
func (c *Client) CountIssues(ctx context.Context, query string) (int, error) {
	if !scoped.MatchString(query) {
		query += " repo:" + c.owner + "/" + c.repo
	}
	found, _, err := c.api.Search.Issues(ctx, query, &gh.SearchOptions{ListOptions: gh.ListOptions{PerPage: 1}})
	switch {
	case statusOf(err) == http.StatusUnprocessableEntity:
		return 0, &SetupError{fmt.Sprintf("GitHub does not accept the search %q; it needs is:issue or is:pr, and valid terms (%v)", query, err)}
	case err == nil && found.GetIncompleteResults():
		return 0, errors.New("GitHub's search timed out, so its count may be too low")
	}
	return found.GetTotal(), explain(err, "issues: write", "search")
}

func noSuchCI(workflow string, err error) error {
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusUnprocessableEntity {
		return &SetupError{fmt.Sprintf("the ci check cannot start %s/%s; it must be on the default branch and in this commit, and have `workflow_dispatch` with no required input under `on` (%v)",
			WorkflowDir, workflow, err)}
	}
	return explain(err, "actions: write", "run "+workflow)
}

// StartWorkflow dispatches a workflow on a branch, with no inputs.
func (c *Client) StartWorkflow(ctx context.Context, workflow, branch string) error {
	_, err := c.api.Actions.CreateWorkflowDispatchEventByFileName(ctx, c.owner, c.repo, workflow, gh.CreateWorkflowDispatchEventRequest{Ref: branch})
	return noSuchCI(workflow, err)
}

// A Run is a workflow run. Its Conclusion is "" until it has completed.
type Run struct {
	ID         int64
	Conclusion string
	URL        string
}

// LatestRun returns the last run of a workflow that was dispatched on a branch
// at a commit, or the zero Run.
func (c *Client) LatestRun(ctx context.Context, workflow, branch, commit string) (latest Run, err error) {
	list, _, err := c.api.Actions.ListWorkflowRunsByFileName(ctx, c.owner, c.repo, workflow,
		&gh.ListWorkflowRunsOptions{Branch: branch, HeadSHA: commit, Event: "workflow_dispatch"})
	if err != nil {
		return latest, noSuchCI(workflow, err)
	}
	for _, run := range list.WorkflowRuns {
		if run.GetHeadSHA() != commit || run.GetID() < latest.ID {
			continue
		}
		if latest = (Run{ID: run.GetID(), URL: run.GetHTMLURL()}); run.GetStatus() == "completed" {
			latest.Conclusion = run.GetConclusion()
		}
	}
	return latest, nil
}

// FailedJobs names the jobs and steps that failed in a workflow run.
func (c *Client) FailedJobs(ctx context.Context, run int64) ([]string, error) {
	list, _, err := c.api.Actions.ListWorkflowJobs(ctx, c.owner, c.repo, run, &gh.ListWorkflowJobsOptions{ListOptions: gh.ListOptions{PerPage: 100}})
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, explain(err, "actions: write", "read a workflow run's jobs")
	}
	var failed []string
	for _, job := range list.Jobs {
		if conclusion := job.GetConclusion(); conclusion == "success" || conclusion == "skipped" {
			continue
		}
		failed = append(failed, fmt.Sprintf("job %s: %s", job.GetName(), job.GetConclusion()))
		for _, step := range job.Steps {
			if step.GetConclusion() == "failure" {
				failed = append(failed, "  step "+step.GetName())
			}
		}
	}
	return failed, nil
}
