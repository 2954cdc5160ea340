package forge

import (
	"maps"
	"net/http"
	"slices"

	"github.com/google/go-github/v66/github"
)

// This file has the settings that only an administrator may read, and a branch's rules.

func asAdmin(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		if !c.token.personal() || c.repo.role(c.token.login) != Admin {
			return forbidden
		}
		return handle(c)
	}
}

func getActionsPolicy(*call) reply {
	return reply{http.StatusOK, github.ActionsPermissionsRepository{Enabled: new(true), AllowedActions: new("all")}}
}

func getWorkflowPolicy(c *call) reply {
	return reply{http.StatusOK, github.DefaultWorkflowPermissionRepository{
		DefaultWorkflowPermissions: new("read"), CanApprovePullRequestReviews: new(!c.repo.actionsPullsOff),
	}}
}

func listSecrets(c *call) reply {
	list := github.Secrets{TotalCount: len(c.repo.secrets), Secrets: []*github.Secret{}}
	for _, name := range slices.Sorted(maps.Keys(c.repo.secrets)) {
		list.Secrets = append(list.Secrets, &github.Secret{Name: name, CreatedAt: *stamp(c.repo.created), UpdatedAt: *stamp(c.repo.created)})
	}
	return reply{http.StatusOK, list}
}

func listSharedSecrets(*call) reply {
	return reply{http.StatusOK, github.Secrets{Secrets: []*github.Secret{}}}
}

func getWorkflow(c *call) reply {
	file := c.PathValue("workflow_id")
	w := c.repo.workflow(file)
	if w == nil {
		return notFound
	}
	id, state, created, page := c.f.nextID(), "active", stamp(c.repo.created), c.repo.web("/actions/workflows/%s", file)
	if w.state.disabled {
		state = "disabled_inactivity"
	}
	return reply{http.StatusOK, github.Workflow{
		ID: &id, NodeID: nodeID(id), Name: &file, Path: new(".github/workflows/" + file), State: &state,
		URL: c.repo.api("/actions/workflows/%s", file), HTMLURL: page, BadgeURL: page, CreatedAt: created, UpdatedAt: created,
	}}
}

// getBranch tells of no branch, so Protect shows only when a push is refused.
func getBranch(*call) reply { return refuse(http.StatusNotFound, "Branch not found") }
