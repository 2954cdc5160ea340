package github

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"
	gh "github.com/google/go-github/v66/github"
)

// WorkflowDir is the folder of a repository that holds its workflows.
const WorkflowDir = ".github/workflows"

// LoopInput is the one input of a dispatch.
const LoopInput = "loop"

const dispatching = "start the workflow for the next tick"

// CannotDispatch returns the error of a workflow that has no trigger for the next tick.
func CannotDispatch(workflow string) error {
	return &SetupError{fmt.Sprintf(
		"the next tick cannot be started; %s/%s must be on the default branch, enabled, and have `workflow_dispatch: {inputs: {loop: {type: string}}}` under `on`",
		WorkflowDir, workflow)}
}

// TakesDispatch reports whether a workflow file has the trigger for the next
// tick. A file that we cannot parse is left for GitHub to judge.
func TakesDispatch(file []byte) bool {
	file = bytes.TrimPrefix(file, []byte("\uFEFF"))
	if _, err := parser.ParseBytes(file, 0); err != nil {
		return true
	}
	var workflow struct {
		On struct {
			Dispatch struct {
				Inputs map[string]struct{} `yaml:"inputs"`
			} `yaml:"workflow_dispatch"`
		} `yaml:"on"`
	}
	// `on` as a word or a list does not fit, and has no inputs either.
	_ = yaml.Unmarshal(file, &workflow)
	_, has := workflow.On.Dispatch.Inputs[LoopInput]
	return has
}

// Dispatch starts a workflow on a branch, for a loop's address.
func (c *Client) Dispatch(ctx context.Context, workflow, branch, address string) error {
	_, err := c.api.Actions.CreateWorkflowDispatchEventByFileName(ctx, c.owner, c.repo, workflow,
		gh.CreateWorkflowDispatchEventRequest{Ref: branch, Inputs: map[string]any{LoopInput: address}})
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusUnprocessableEntity {
		return fmt.Errorf("%w (%w)", CannotDispatch(workflow), err)
	}
	return explain(err, "actions: write", dispatching)
}

// Dispatched returns the runs of a workflow that dispatches made in a span of time.
func (c *Client) Dispatched(ctx context.Context, workflow string, from, to time.Time) (runs []Run, err error) {
	list, _, err := c.api.Actions.ListWorkflowRunsByFileName(ctx, c.owner, c.repo, workflow, &gh.ListWorkflowRunsOptions{
		Event: dispatchEvent, Created: from.UTC().Format(time.RFC3339) + ".." + to.UTC().Format(time.RFC3339), ListOptions: gh.ListOptions{PerPage: 100},
	})
	if err != nil {
		return nil, explain(err, "actions: write", "list the workflow's runs")
	}
	for _, run := range list.WorkflowRuns {
		runs = append(runs, runOf(run))
	}
	return runs, nil
}

// Died reports whether a workflow run with that conclusion may have left its work undone.
func Died(conclusion string) bool { return conclusion != "success" && conclusion != "skipped" }

// MayDispatch finds out whether the token could dispatch, without starting a
// run. A token's permissions cannot be read, but enabling the workflow that is
// running needs the same one, and changes nothing.
func (c *Client) MayDispatch(ctx context.Context, running string) error {
	if _, err := c.api.Actions.EnableWorkflowByFileName(ctx, c.owner, c.repo, running); statusOf(err) == http.StatusForbidden {
		return Lacks("actions: write", dispatching)
	}
	return nil
}

// Running reports whether an attempt of a workflow run may still be going. When
// GitHub cannot say, it may.
func (c *Client) Running(ctx context.Context, id int64, attempt int) bool {
	run, _, err := c.api.Actions.GetWorkflowRunByID(ctx, c.owner, c.repo, id)
	if err != nil {
		return statusOf(err) != http.StatusNotFound
	}
	return run.GetStatus() != "completed" && run.GetRunAttempt() <= attempt
}
