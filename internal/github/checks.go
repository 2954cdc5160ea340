package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/goccy/go-yaml"
	gh "github.com/google/go-github/v66/github"
)

const dispatchEvent = "workflow_dispatch"

var (
	scoped = regexp.MustCompile(`(^|[\s(])(repo|org|user):`)
	quoted = regexp.MustCompile(`"[^"]*"`)
)

// CountIssues returns how many issues and pull requests a search finds. Unless
// the query says where to look, it looks in this repository.
func (c *Client) CountIssues(ctx context.Context, query string) (int, error) {
	if !scoped.MatchString(quoted.ReplaceAllString(query, "")) {
		query += " repo:" + c.owner + "/" + c.repo
	}
	found, _, err := c.api.Search.Issues(ctx, query, &gh.SearchOptions{ListOptions: gh.ListOptions{PerPage: 1}})
	switch {
	case statusOf(err) == http.StatusUnprocessableEntity:
		return 0, &SetupError{fmt.Sprintf("GitHub does not accept the search %q; it needs is:issue or is:pr, and valid terms (GitHub says: %s)", query, said(err))}
	case err == nil && found.GetIncompleteResults():
		return 0, errors.New("GitHub's search timed out, so its count may be too low")
	}
	return found.GetTotal(), explain(err, "issues: write", "search")
}

// said is GitHub's own part of an error, without the request that led to it.
func said(err error) string {
	reply, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	if len(reply.Errors) > 0 && reply.Errors[0].Message != "" {
		return reply.Errors[0].Message
	}
	return reply.Message
}

// CannotStart returns the error of a workflow that a `ci` check cannot dispatch.
func CannotStart(workflow, cause string) error {
	return &SetupError{fmt.Sprintf("The ci check cannot start %s/%s: %s. "+
		"The workflow must be enabled, be on the default branch and on this one, and have `workflow_dispatch` under `on`, with no required input.",
		WorkflowDir, workflow, cause)}
}

// Startable reports whether a workflow file has the trigger that a `ci` check
// needs. A file that we cannot parse is left for GitHub to judge.
func Startable(file []byte) bool {
	var workflow struct {
		On yaml.RawMessage `yaml:"on"`
	}
	if yaml.Unmarshal(bytes.TrimPrefix(file, []byte("\uFEFF")), &workflow) != nil {
		return true
	}
	var word string
	var list []string
	var keys map[string]yaml.RawMessage
	// `on` fits one of these.
	if yaml.Unmarshal(workflow.On, &keys) != nil && yaml.Unmarshal(workflow.On, &list) != nil && yaml.Unmarshal(workflow.On, &word) != nil {
		return true
	}
	_, has := keys[dispatchEvent]
	return has || word == dispatchEvent || slices.Contains(list, dispatchEvent)
}

func noSuchCI(workflow string, err error) error {
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusUnprocessableEntity {
		return CannotStart(workflow, fmt.Sprintf("GitHub says %q", said(err)))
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

func runOf(run *gh.WorkflowRun) Run {
	r := Run{ID: run.GetID(), URL: run.GetHTMLURL()}
	if run.GetStatus() == "completed" {
		r.Conclusion = run.GetConclusion()
	}
	return r
}

// LatestRun returns the last run of a workflow that was dispatched on a branch
// at a commit, or the zero Run.
func (c *Client) LatestRun(ctx context.Context, workflow, branch, commit string) (latest Run, err error) {
	list, _, err := c.api.Actions.ListWorkflowRunsByFileName(ctx, c.owner, c.repo, workflow,
		&gh.ListWorkflowRunsOptions{Branch: branch, HeadSHA: commit, Event: dispatchEvent})
	if err != nil {
		return latest, noSuchCI(workflow, err)
	}
	for _, run := range list.WorkflowRuns {
		if run.GetHeadSHA() == commit && run.GetID() >= latest.ID {
			latest = runOf(run)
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
