package ghapi

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// A RunPolicy limits which events and actors may start some workflows.
type RunPolicy struct {
	Name       string
	Conditions struct {
		Workflows struct{ Include, Exclude []string } `json:"workflow_path"`
	}
	Rules []struct {
		Type       string
		Parameters struct {
			Events []string `json:"allowed_events"`
		}
	}
}

// RunPolicies returns the policies that are enforced in the repository.
func (c *Client) RunPolicies(ctx context.Context) (policies []RunPolicy, err error) {
	const what = "the policies on starting workflows"
	list, err := setting[struct {
		Policies []struct {
			ID          int64
			Enforcement string
		}
	}](ctx, c, "/actions/policies?per_page=100", what)
	if errors.Is(err, errNotInPlan) {
		return nil, nil
	}
	for _, listed := range list.Policies {
		if listed.Enforcement == "active" {
			// The list leaves out conditions and rules.
			policy, err := setting[RunPolicy](ctx, c, fmt.Sprint("/actions/policies/", listed.ID), what)
			if err != nil {
				return nil, err
			}
			policies = append(policies, policy)
		}
	}
	return policies, err
}

// Covers reports whether the policy applies to a workflow, which is given by its path.
func (p RunPolicy) Covers(file string) bool {
	matches := func(pattern string) bool { return pattern == "~ALL" || doublestar.MatchUnvalidated(pattern, file) }
	w := p.Conditions.Workflows
	return (len(w.Include) == 0 || slices.ContainsFunc(w.Include, matches)) && !slices.ContainsFunc(w.Exclude, matches)
}

// Blocks reports whether the policy keeps an event from starting a workflow.
func (p RunPolicy) Blocks(event string) bool {
	for _, r := range p.Rules {
		if r.Type == "restrict_action_events" && !slices.Contains(r.Parameters.Events, event) {
			return true
		}
	}
	return false
}

// LimitsActors reports whether only some actors may start a workflow.
func (p RunPolicy) LimitsActors() bool {
	for _, r := range p.Rules {
		if r.Type == "restrict_actions_actors" {
			return true
		}
	}
	return false
}
