package ghapi

import (
	"cmp"
	"context"
	"slices"

	gh "github.com/google/go-github/v66/github"
)

// listRuns returns the workflow runs that match, newest first. workflow is a file's name, an id, or "" for all.
//
// GitHub answers a filtered list from a search index, which has lagged for days. So the newest runs are read without
// a filter, and the filter finds only older ones.
func (c *Client) listRuns(ctx context.Context, workflow string, filter gh.ListWorkflowRunsOptions, match func(*gh.WorkflowRun) bool) ([]*gh.WorkflowRun, error) {
	list := func(o gh.ListWorkflowRunsOptions) (*gh.WorkflowRuns, *gh.Response, error) {
		if o.PerPage = 100; workflow == "" {
			return c.api.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.repo, &o)
		}
		return c.api.Actions.ListWorkflowRunsByFileName(ctx, c.owner, c.repo, workflow, &o)
	}
	newest, resp, err := list(gh.ListWorkflowRunsOptions{})
	if err != nil {
		return nil, err
	}
	runs := newest.WorkflowRuns
	if resp.NextPage != 0 {
		indexed, _, err := list(filter)
		if err != nil {
			return nil, err
		}
		runs = append(runs, indexed.WorkflowRuns...)
	}
	slices.SortStableFunc(runs, func(a, b *gh.WorkflowRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	runs = slices.CompactFunc(runs, func(a, b *gh.WorkflowRun) bool { return a.GetID() == b.GetID() })
	return slices.DeleteFunc(runs, func(run *gh.WorkflowRun) bool { return !match(run) }), nil
}
