package forge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-github/v66/github"
)

// payload is the file at GITHUB_EVENT_PATH, for any event.
type payload struct {
	Action     string               `json:"action,omitempty"`
	Issue      *issueJSON           `json:"issue,omitempty"`
	Comment    *github.IssueComment `json:"comment,omitempty"`
	Inputs     map[string]string    `json:"inputs,omitempty"`
	Ref        string               `json:"ref,omitempty"`
	Before     string               `json:"before,omitempty"`
	After      string               `json:"after,omitempty"`
	Schedule   string               `json:"schedule,omitempty"`
	Workflow   string               `json:"workflow,omitempty"`
	Run        *runJSON             `json:"workflow_run,omitempty"`
	Repository repoJSON             `json:"repository"`
	Sender     *github.User         `json:"sender,omitempty"`
}

// event is what a run is started by, and where.
type event struct {
	name, actor, ref, sha string
	payload               payload
}

const defaultRef = "refs/heads/" + defaultBranch

// listeners are the enabled workflows of a commit that have a trigger.
func (r *Repo) listeners(sha, name string) []*workflow {
	return slices.DeleteFunc(r.workflowsAt(sha), func(w *workflow) bool {
		_, listens := w.On[name]
		return !listens || w.state.disabled
	})
}

func (r *Repo) commentEvent(login, action string, c *Comment) {
	if login == ActionsBot {
		return
	}
	e := event{"issue_comment", login, defaultRef, r.branches()[defaultBranch], payload{
		Action: action, Issue: new(r.issueJSON(r.issue(c.Issue))), Comment: r.commentJSON(c),
	}}
	for _, w := range r.listeners(e.sha, e.name) {
		if types := w.On[e.name].Types; len(types) > 0 && !slices.Contains(types, action) {
			continue
		}
		run := r.queue(w, e)
		// Any condition is taken to be the one in looptick's own workflow.
		if w.job.If != "" && !strings.Contains(strings.ToLower(c.Body), "/loop") {
			run.conclude("skipped")
		}
	}
}

// pushEvent honours the branches and paths filters, without negation. Tags start nothing.
func (r *Repo) pushEvent(login, branch, before, after string) {
	if login == ActionsBot {
		return
	}
	ref := "refs/heads/" + branch
	e := event{"push", login, ref, after, payload{Ref: ref, Before: cmp.Or(before, strings.Repeat("0", 40)), After: after}}
	for _, w := range r.listeners(after, e.name) {
		on := w.On[e.name]
		if len(on.Tags) > 0 && len(on.Branches) == 0 {
			continue
		}
		changed := r.git("diff", "--name-only", "-z", cmp.Or(before, r.branches()[defaultBranch], after), after)
		if passes(on.Branches, branch) && passes(on.Paths, strings.Split(changed, "\x00")...) {
			r.queue(w, e)
		}
	}
}

// completedEvent starts the workflows that name a run's workflow under workflow_run.
func (r *Repo) completedEvent(run *Run) {
	e := event{"workflow_run", run.Actor, defaultRef, r.branches()[defaultBranch], payload{Action: completed, Run: new(run.json())}}
	for _, w := range r.listeners(e.sha, e.name) {
		if on := w.On[e.name]; slices.Contains(on.Workflows, run.workflow.Name) && passes(on.Branches, run.Branch) {
			r.queue(w, e)
		}
	}
}

// passes reports whether a filter is absent or matches one of the names.
func passes(filter list, names ...string) bool {
	return len(filter) == 0 || slices.ContainsFunc(filter, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
	})
}

// FireCron queues a run for each schedule entry of each enabled workflow, or
// only for the entries with the given expressions, and returns the runs.
func (r *Repo) FireCron(only ...string) (runs []*Run) {
	defer r.f.lock()()
	sha := r.branches()[defaultBranch]
	for _, w := range r.listeners(sha, "schedule") {
		for _, cron := range w.On["schedule"].crons {
			if len(only) == 0 || slices.Contains(only, cron) {
				runs = append(runs, r.queue(w, event{"schedule", r.Owner, defaultRef, sha, payload{Schedule: cron, Workflow: w.path}}))
			}
		}
	}
	return runs
}

// Dispatch starts a workflow, named like "loop.yml", by hand on a branch or a tag.
func (r *Repo) Dispatch(login, file, ref string, inputs map[string]string) *Run {
	r.f.t.Helper()
	defer r.f.lock()()
	run, refusal := r.dispatch(login, r.mustWorkflow(file), ref, inputs)
	if refusal != "" {
		r.f.t.Fatalf("forge: cannot dispatch %s: %s", file, refusal)
	}
	return run
}

// dispatch queues a run, or else says in GitHub's words why not.
func (r *Repo) dispatch(login string, w *workflow, ref string, given map[string]string) (run *Run, refusal string) {
	e := event{name: "workflow_dispatch", actor: login}
	on, listens := w.On[e.name]
	for _, full := range []string{"refs/heads/" + ref, "refs/tags/" + ref, ref} {
		if e.sha == "" && (strings.HasPrefix(full, "refs/heads/") || strings.HasPrefix(full, "refs/tags/")) {
			e.ref, e.sha = full, r.Tip(full)
		}
	}
	switch {
	case e.sha == "":
		return nil, "No ref found for: " + ref
	case !listens:
		return nil, "Workflow does not have 'workflow_dispatch' trigger"
	case w.state.disabled:
		return nil, "Cannot trigger a 'workflow_dispatch' on a disabled workflow"
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, declared := on.Inputs[name]; !declared {
			return nil, fmt.Sprintf("Unexpected inputs provided: [%q]", name)
		}
	}
	e.payload = payload{Ref: e.ref, Workflow: w.path, Inputs: map[string]string{}}
	for name, in := range on.Inputs {
		if value := cmp.Or(given[name], in.Default); value != "" {
			e.payload.Inputs[name] = value
		} else if in.Required {
			return nil, fmt.Sprintf("Required input '%s' not provided", name)
		}
	}
	return r.queue(w, e), ""
}
