package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
)

// obstacles say what each kind of rule that looptick may be unable to meet demands, by GitHub's name for it.
var obstacles = map[string]string{
	"creation":                "may not be created",
	"update":                  "may not be updated",
	"non_fast_forward":        "takes no force push, by which new work replaces the loop's last",
	"pull_request":            "takes changes only through a pull request",
	"merge_queue":             "takes changes only through a merge queue",
	"required_status_checks":  "takes only commits that have already passed its required checks",
	"required_deployments":    "takes only commits that have already been deployed",
	"workflows":               "takes only commits that have already passed its required workflows",
	"code_scanning":           "takes only commits that have already been scanned",
	"required_linear_history": "must have a linear history, and this run has a merge commit to deliver",
	"required_signatures":     "takes only signed commits, and GitHub signs none for a personal token; pass the workflow's own token, or an App's",
}

// stopIfRuledOut escalates a run whose result a ruleset would refuse, and reports whether it did. Rules that
// cannot be read stop nothing, since the push will tell.
func (e *Engine) stopIfRuledOut(ctx context.Context, c *store.Change, work loop.Work) bool {
	if e.GitHub == nil || !c.MindsRules(work) {
		return false
	}
	unmet, err := e.unmetRules(ctx, c)
	if err != nil {
		e.Observer.Note("warning: the rules on the branch could not be read: " + e.Workspace.Clean(err.Error()))
	}
	if len(unmet) > 0 {
		c.Add(e.undeliverable(loop.ReasonRule, strings.Join(unmet, "\n")))
	}
	return len(unmet) > 0
}

func (e *Engine) unmetRules(ctx context.Context, c *store.Change) (unmet []string, err error) {
	branch, tip := c.Origin.Branch, c.BranchHead()
	own, err := e.needsOwnBranch(ctx, c.State)
	if own && err == nil {
		branch, tip, err = e.freeOwnBranch(ctx, c)
	}
	if branch == "" || err != nil {
		return nil, err
	}
	look := func(branch string, isNew bool, kinds ...string) {
		binding, lookErr := e.GitHub.Binding(ctx, branch, isNew, kinds)
		for _, kind := range binding {
			unmet = append(unmet, fmt.Sprintf("%s %s.", branch, obstacles[kind]))
		}
		err = errors.Join(err, lookErr)
	}
	kinds := []string{"required_status_checks", "workflows"}
	if tip == "" {
		kinds = append(kinds, "creation")
	} else {
		kinds = append(kinds, "update", "pull_request", "merge_queue", "required_deployments", "code_scanning")
	}
	if own && tip != "" && tip != c.Base.SHA {
		kinds = append(kinds, "non_fast_forward")
	}
	if c.DeliversMerge() {
		kinds = append(kinds, "required_linear_history")
	}
	if !e.Bot {
		kinds = append(kinds, "required_signatures")
	}
	look(branch, tip == "", kinds...)
	// An unsigned commit also keeps a pull request from being merged.
	if !e.Bot && c.Origin.Target != "" {
		look(c.Origin.Target, false, "required_signatures")
	}
	return unmet, err
}
