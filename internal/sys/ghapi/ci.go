package ghapi

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// A CIRun is the latest attempt of a run of any workflow.
type CIRun struct {
	ID, WorkflowID int64
	Attempt        int
	Name, File     string // These are the workflow's. File has no folder.
	Event          string
	Branch, Commit string
	Conclusion     string // Conclusion is "" until the run has completed.
	URL            string
	Fork           bool // Fork says that Branch is in another repository.
	Updated        time.Time
}

func (c *Client) ciRunOf(run *gh.WorkflowRun) CIRun {
	file, _, _ := strings.Cut(run.GetPath(), "@") // A ref may follow.
	return CIRun{
		ID: run.GetID(), WorkflowID: run.GetWorkflowID(), Attempt: run.GetRunAttempt(), Name: run.GetName(), File: path.Base(file),
		Event: run.GetEvent(), Branch: run.GetHeadBranch(), Commit: run.GetHeadSHA(), Conclusion: runOf(run).Conclusion, URL: run.GetHTMLURL(),
		Fork: !strings.EqualFold(run.GetHeadRepository().GetFullName(), c.owner+"/"+c.repo), Updated: run.GetUpdatedAt().Time,
	}
}

func failed(conclusion string) bool { return conclusion == "failure" || conclusion == "timed_out" }

// RunsAt returns the latest run of each workflow and event at a commit, newest first. A fork's run
// does not hide one of this repository.
func (c *Client) RunsAt(ctx context.Context, commit string) (runs []CIRun, err error) {
	list, err := c.listRuns(ctx, "", gh.ListWorkflowRunsOptions{HeadSHA: commit}, func(run *gh.WorkflowRun) bool { return run.GetHeadSHA() == commit })
	if err != nil {
		return nil, explain(err, "actions: write", "list a commit's workflow runs")
	}
	for _, listed := range list {
		run := c.ciRunOf(listed)
		if !slices.ContainsFunc(runs, func(r CIRun) bool {
			return r.WorkflowID == run.WorkflowID && r.Event == run.Event && r.Fork == run.Fork
		}) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// CIRun returns a workflow run.
func (c *Client) CIRun(ctx context.Context, id int64) (CIRun, error) {
	run, _, err := c.api.Actions.GetWorkflowRunByID(ctx, c.owner, c.repo, id)
	if err != nil {
		return CIRun{}, explain(err, "actions: write", "read a workflow run")
	}
	return c.ciRunOf(run), nil
}

// LastRunOn returns a workflow's latest run on a branch of this repository that passed, failed or timed
// out. It is zero if there is none among the last 100 that completed.
func (c *Client) LastRunOn(ctx context.Context, workflowID int64, branch string) (last CIRun, err error) {
	list, err := c.listRuns(ctx, strconv.FormatInt(workflowID, 10), gh.ListWorkflowRunsOptions{Branch: branch, Status: "completed"},
		func(run *gh.WorkflowRun) bool { return run.GetHeadBranch() == branch })
	if statusOf(err) == http.StatusNotFound {
		return last, nil
	} else if err != nil {
		return last, explain(err, "actions: write", "list a workflow's runs")
	}
	for _, listed := range list {
		if run := c.ciRunOf(listed); !run.Fork && run.ID > last.ID && (run.Conclusion == "success" || failed(run.Conclusion)) {
			last = run
		}
	}
	return last, nil
}

// RerunFailed runs a completed run's failed jobs again. They may have started even after an error.
func (c *Client) RerunFailed(ctx context.Context, id int64) error {
	_, err := c.api.Actions.RerunFailedJobsByID(context.WithValue(ctx, once{}, true), c.owner, c.repo, id)
	// A run that is too old, or is running again already, is refused with 403 too.
	if statusOf(err) == http.StatusForbidden && !strings.Contains(messageOf(err), "not accessible") {
		err = &SetupError{"GitHub refuses (" + messageOf(err) + ")"}
	}
	return explain(err, "actions: write", "run failed jobs again")
}
