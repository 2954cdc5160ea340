package github

import (
	"context"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// A FailedRun is a workflow run that failed.
type FailedRun struct {
	Workflow                   string // the path of its file
	Event, Branch, Commit, URL string
	Began                      time.Time
}

// FailedRuns returns the repository's latest 100, the newest first.
func (c *Client) FailedRuns(ctx context.Context) (runs []FailedRun, err error) {
	list, _, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.repo,
		&gh.ListWorkflowRunsOptions{Status: "failure", ListOptions: gh.ListOptions{PerPage: 100}})
	if err != nil {
		return nil, explain(err, "actions: read", "list the failed workflow runs")
	}
	for _, run := range list.WorkflowRuns {
		file, _, _ := strings.Cut(run.GetPath(), "@") // a ref may follow
		runs = append(runs, FailedRun{file, run.GetEvent(), run.GetHeadBranch(), run.GetHeadSHA(), run.GetHTMLURL(), run.GetCreatedAt().Time})
	}
	return runs, nil
}
