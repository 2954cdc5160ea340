package ghapi

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v66/github"
)

type rule struct {
	Type       string
	Ruleset    int64 `json:"ruleset_id"`
	Parameters struct {
		Checks     []struct{ Context string } `json:"required_status_checks"`
		NotAtFirst bool                       `json:"do_not_enforce_on_create"`
	}
}

func (c *Client) rulesOf(ctx context.Context, branch string) ([]rule, error) {
	rules, err := setting[[]rule](ctx, c, "/rules/branches/"+url.PathEscape(branch)+"?per_page=100", "the rules")
	if errors.Is(err, errNotInPlan) {
		return nil, nil // Such a repository can have no rule of either kind.
	}
	return rules, err
}

// A protection is what any reader may know of a branch's classic protection.
type protection struct {
	Enabled bool
	Checks  struct{ Contexts []string } `json:"required_status_checks"`
}

// protectionOf returns the zero protection for a branch that cannot be read.
func (c *Client) protectionOf(ctx context.Context, branch string) protection {
	existing, _ := setting[struct{ Protection protection }](ctx, c, "/branches/"+url.PathEscape(branch), "the branch")
	return existing.Protection
}

// Binding returns those kinds of rule that a ruleset puts on a branch, and that the token may not bypass. isNew says
// that the branch has yet to be created.
func (c *Client) Binding(ctx context.Context, branch string, isNew bool, kinds []string) (binding []string, err error) {
	rules, err := c.rulesOf(ctx, branch)
	bypass := map[int64]string{}
	for _, r := range rules {
		if !slices.Contains(kinds, r.Type) || slices.Contains(binding, r.Type) || isNew && r.Parameters.NotAtFirst {
			continue
		}
		if _, known := bypass[r.Ruleset]; !known {
			// If GitHub does not say, the rule is taken to bind.
			set, _ := setting[struct {
				Bypass string `json:"current_user_can_bypass"`
			}](ctx, c, fmt.Sprint("/rulesets/", r.Ruleset), "the ruleset")
			bypass[r.Ruleset] = set.Bypass
		}
		if may := bypass[r.Ruleset]; may != "always" && may != "exempt" {
			binding = append(binding, r.Type)
		}
	}
	return binding, err
}

// RequiresStatus reports whether a ruleset or classic protection lets nothing into a branch without the named status.
func (c *Client) RequiresStatus(ctx context.Context, branch, name string) (bool, error) {
	rules, err := c.rulesOf(ctx, branch)
	for _, r := range rules {
		if slices.Contains(r.Parameters.Checks, struct{ Context string }{name}) {
			return true, nil
		}
	}
	return slices.Contains(c.protectionOf(ctx, branch).Checks.Contexts, name), err
}

// HasStatus reports whether a commit has the named status, in any state.
func (c *Client) HasStatus(ctx context.Context, commit, name string) (bool, error) {
	statuses, err := everyPage(func(page *gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		return c.api.Repositories.ListStatuses(ctx, c.owner, c.repo, commit, page)
	})
	return slices.ContainsFunc(statuses, func(s *gh.RepoStatus) bool { return s.GetContext() == name }), explain(err, "statuses: write", "read a commit's statuses")
}
