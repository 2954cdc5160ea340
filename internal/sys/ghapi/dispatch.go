package ghapi

import (
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/sys/workflow"
)

const dispatching = "start the workflow for the next tick"

// CannotDispatch returns the error of a workflow that has no trigger for the next tick.
func CannotDispatch(file string) error {
	return &SetupError{fmt.Sprintf(
		"the next tick cannot be started; %s/%s must be on the default branch, enabled, and have `workflow_dispatch: {inputs: {loop: {type: string}}}` under `on`",
		workflow.Dir, file)}
}

// Dispatch starts a workflow on a branch, for a loop's address.
func (c *Client) Dispatch(ctx context.Context, file, branch, address string) error {
	_, err := c.api.Actions.CreateWorkflowDispatchEventByFileName(ctx, c.owner, c.repo, file,
		gh.CreateWorkflowDispatchEventRequest{Ref: branch, Inputs: map[string]any{workflow.LoopInput: address}})
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusUnprocessableEntity {
		return fmt.Errorf("%w (%w)", CannotDispatch(file), err)
	}
	return explain(err, "actions: write", dispatching)
}

// MayDispatch finds out whether the token could dispatch, without starting a
// run. A token's permissions cannot be read, but enabling the workflow that is
// running needs the same one, and changes nothing.
func (c *Client) MayDispatch(ctx context.Context, running string) error {
	if _, err := c.api.Actions.EnableWorkflowByFileName(ctx, c.owner, c.repo, running); statusOf(err) == http.StatusForbidden {
		return explain(err, "actions: write", dispatching)
	}
	return nil
}

// KeepEnabled restarts the 60 days without activity after which GitHub disables a public repository's scheduled workflow,
// with all its other triggers. A workflow that a person has just disabled stays so.
func (c *Client) KeepEnabled(ctx context.Context, file string) error {
	state, err := c.WorkflowState(ctx, file)
	if state == "active" {
		_, err = c.api.Actions.EnableWorkflowByFileName(ctx, c.owner, c.repo, file)
	}
	return err
}

// CannotStart returns the error of a workflow that a `ci` check cannot dispatch.
func CannotStart(file, cause string) error {
	return &SetupError{fmt.Sprintf("The ci check cannot start %s/%s: %s. "+
		"The workflow must be enabled, be on the default branch and on this one, and have `workflow_dispatch` under `on`, with no required input.",
		workflow.Dir, file, cause)}
}

func noSuchCI(file string, err error) error {
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusUnprocessableEntity {
		return CannotStart(file, fmt.Sprintf("GitHub says %q", messageOf(err)))
	}
	return explain(err, "actions: write", "run "+file)
}

// StartWorkflow dispatches a workflow on a branch, with no inputs. It may have started even after an error.
func (c *Client) StartWorkflow(ctx context.Context, file, branch string) error {
	_, err := c.api.Actions.CreateWorkflowDispatchEventByFileName(context.WithValue(ctx, once{}, true), c.owner, c.repo, file,
		gh.CreateWorkflowDispatchEventRequest{Ref: branch})
	return noSuchCI(file, err)
}
