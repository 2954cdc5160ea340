package ghapi

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// This file reads a repository's settings. go-github refuses a kind of rule that
// it does not know, and lacks some of these fields, so the calls are made raw.

// errNotInPlan is the error of a feature that the account's plan lacks in a private repository.
var errNotInPlan = errors.New("the account's plan does not have this feature")

func setting[T any](ctx context.Context, c *Client, path, what string) (value T, err error) {
	request, err := c.api.NewRequest(http.MethodGet, "repos/"+c.owner+"/"+c.repo+path, nil)
	if err == nil {
		_, err = c.api.Do(ctx, request, &value)
	}
	if statusOf(err) == http.StatusForbidden && strings.HasPrefix(messageOf(err), "Upgrade to GitHub") {
		return value, errNotInPlan
	}
	return value, explain(err, "administration: read", "read "+what)
}

// Settings are those of a repository that anyone who sees it may read.
type Settings struct {
	Archived bool `json:"archived"`
	Issues   bool `json:"has_issues"`
	// Pulls is nil where pull requests cannot be switched off.
	Pulls       *bool  `json:"has_pull_requests"`
	PullsOpener string `json:"pull_request_creation_policy"`
}

// Settings returns the repository's settings.
func (c *Client) Settings(ctx context.Context) (Settings, error) {
	return setting[Settings](ctx, c, "", "the repository "+c.owner+"/"+c.repo)
}

// An ActionsPolicy is what a repository lets workflows do.
type ActionsPolicy struct {
	Enabled bool   `json:"enabled"`
	Allowed string `json:"allowed_actions"`
	Pinned  bool   `json:"sha_pinning_required"`
	// One switch allows both opening and approving.
	OpensPulls bool `json:"can_approve_pull_request_reviews"`
}

// ActionsPolicy returns the repository's policy for GitHub Actions.
func (c *Client) ActionsPolicy(ctx context.Context) (ActionsPolicy, error) {
	policy, err := setting[ActionsPolicy](ctx, c, "/actions/permissions", "the policy on actions")
	if err != nil {
		return policy, err
	}
	tokens, err := setting[ActionsPolicy](ctx, c, "/actions/permissions/workflow", "the policy on workflows")
	policy.OpensPulls = tokens.OpensPulls
	return policy, err
}

// WorkflowState returns "active", or why a workflow is not.
func (c *Client) WorkflowState(ctx context.Context, file string) (string, error) {
	workflow, err := setting[struct{ State string }](ctx, c, "/actions/workflows/"+url.PathEscape(file), "the workflow")
	return workflow.State, err
}

// Secrets returns the names of the secrets that workflows get, the organisation's included.
func (c *Client) Secrets(ctx context.Context) (names []string, err error) {
	// A repository has at most 100 of its own, and gets at most 100 more.
	for _, path := range []string{"/actions/secrets", "/actions/organization-secrets"} {
		list, err := setting[struct{ Secrets []struct{ Name string } }](ctx, c, path+"?per_page=100", "the secrets' names")
		if err != nil && path == "/actions/secrets" {
			return nil, err // Only the second call may fail, where there is no organisation.
		}
		for _, s := range list.Secrets {
			names = append(names, s.Name)
		}
	}
	return names, nil
}

// Protection represents classic branch protection in the result of Rules, and is known only once the
// branch exists. By default it refuses only force pushes and deletion, and only an administrator may
// read what else it requires.
const Protection = "branch protection"

// Rules returns the kinds of rule that apply to a branch, which need not exist.
func (c *Client) Rules(ctx context.Context, branch string) (kinds []string, err error) {
	rules, err := c.rulesOf(ctx, branch)
	for _, r := range rules {
		kinds = append(kinds, r.Type)
	}
	if c.protectionOf(ctx, branch).Enabled {
		kinds = append(kinds, Protection)
	}
	return kinds, err
}
