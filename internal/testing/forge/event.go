package forge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"
)

// payload is the file at GITHUB_EVENT_PATH, for any event.
type payload struct {
	Action  string             `json:"action,omitempty"`
	Issue   *issueJSON         `json:"issue,omitempty"`
	Comment any                `json:"comment,omitempty"` // on an issue, or on a line
	Label   *github.Label      `json:"label,omitempty"`
	Changes *github.EditChange `json:"changes,omitempty"`
	Number  int                `json:"number,omitempty"`
	Pull    *pullJSON          `json:"pull_request,omitempty"`
	Review  *reviewJSON        `json:"review,omitempty"`
	Inputs  map[string]string  `json:"inputs,omitempty"`
	Ref     string             `json:"ref,omitempty"`
	Before  string             `json:"before,omitempty"`
	After   string             `json:"after,omitempty"`
	*pushJSON
	MergeGroup *github.MergeGroup `json:"merge_group,omitempty"`
	Schedule   string             `json:"schedule,omitempty"`
	Workflow   string             `json:"workflow,omitempty"`
	Run        *runJSON           `json:"workflow_run,omitempty"`
	Repository repoJSON           `json:"repository"`
	Sender     *github.User       `json:"sender,omitempty"`
}

// event is what a run is started by, and where.
type event struct {
	name, actor, ref, sha string
	payload               payload

	// branch and changed are what a trigger's branches and paths are matched against.
	branch  string
	changed func() []string
	// depth counts the workflow_run events in the chain that ends with this one.
	depth int
}

// fromFork reports whether the event's runs are denied secrets and the right to write.
func (e event) fromFork() bool {
	pr := e.payload.Pull
	return pr != nil && pr.Head.Repo.GetID() != pr.Base.Repo.GetID()
}

const defaultRef = "refs/heads/" + defaultBranch

// listeners are the enabled workflows of a commit that have a trigger.
func (r *Repo) listeners(sha, name string) []*workflow {
	return slices.DeleteFunc(r.workflowsAt(sha), func(w *workflow) bool {
		_, listens := w.On[name]
		return !listens || w.state.disabled
	})
}

// LoseEvent makes the next event of a name, such as "issue_comment", start
// no workflow. Its webhook is still sent. The acts of a workflow's token do not count.
func (r *Repo) LoseEvent(name string) {
	defer r.f.lock()()
	r.toLose[name]++
}

// lost reports whether this is an event that LoseEvent waits for.
func (r *Repo) lost(name, login string) bool {
	if login == ActionsBot || r.toLose[name] == 0 {
		return false
	}
	r.toLose[name]--
	return true
}

// trigger queues a run of each workflow that accepts an event.
func (r *Repo) trigger(e event) (runs []*Run) {
	for _, w := range r.listeners(e.sha, e.name) {
		if w.On[e.name].accepts(e) {
			runs = append(runs, r.queue(w, e))
		}
	}
	return runs
}

// onDefault is an event that runs on the tip of the default branch.
func (r *Repo) onDefault(name, login string, p payload) event {
	return event{name: name, actor: login, ref: defaultRef, sha: r.branches()[defaultBranch], payload: p}
}

// raise is for the events of issues and comments.
func (r *Repo) raise(name, login string, p payload) {
	r.notify(name, login, p)
	if !r.lost(name, login) && login != ActionsBot {
		r.trigger(r.onDefault(name, login, p))
	}
}

func (r *Repo) commentEvent(login, action string, c *Comment) {
	i := r.issue(c.Issue)
	i.updated = now()
	r.raise("issue_comment", login, payload{Action: action, Issue: new(r.issueJSON(i)), Comment: r.commentJSON(c)})
}

// issueEvent tells of a change to an issue or a pull request. The payload holds what is special to the action.
func (r *Repo) issueEvent(i *issue, login string, p payload) {
	i.updated = now()
	if i.pull != nil {
		r.pullEvent(i, login, p)
		return
	}
	p.Issue = new(r.issueJSON(i))
	r.raise("issues", login, p)
}

// pullEvent runs workflows on a trial merge, so a pull request with conflicts starts none.
func (r *Repo) pullEvent(i *issue, login string, p payload) {
	pr := i.pull
	p.Number, p.Pull = i.number, new(r.pullJSON(i))
	e := event{name: "pull_request", actor: login, payload: p, branch: pr.base}
	if p.Review != nil {
		e.name, e.payload.Number = "pull_request_review", 0
	} else if p.Comment != nil {
		e.name, e.payload.Number = "pull_request_review_comment", 0
	}
	r.notify(e.name, login, e.payload)
	if r.lost(e.name, login) {
		return
	}
	base := r.branches()[pr.base]
	if login == ActionsBot && !slices.Contains([]string{"opened", "synchronize", "reopened"}, p.Action) ||
		len(r.listeners(base, e.name)) == 0 && len(r.listeners(pr.headSHA, e.name)) == 0 {
		return
	}
	e.changed = func() []string { return r.changedPaths(pr.baseSHA + "..." + pr.headSHA) }
	if e.ref, e.sha = "refs/heads/"+pr.base, pr.mergeSHA; e.sha == "" {
		if e.sha = r.mergeCommit(login, "Merge "+pr.headSHA+" into "+base, base, pr.headSHA, false); e.sha == "" {
			return
		}
		e.ref = fmt.Sprintf("refs/pull/%d/merge", i.number)
		r.git("update-ref", e.ref, e.sha)
	}
	for _, run := range r.trigger(e) {
		if login == ActionsBot && run.status == queued {
			run.conclude(held)
		}
	}
}

// pushEvent is for branches: tags start nothing. Before or after is "" for a branch that is made or deleted.
func (r *Repo) pushEvent(login, branch, before, after string) {
	r.notifyPush(login, "refs/heads/"+branch, before, after)
	if r.lost("push", login) {
		return
	}
	if login == ActionsBot {
		return
	}
	e := r.onDefault("push", login, payload{}) // where a deletion runs
	from := cmp.Or(before, e.sha, after)
	if after != "" {
		e.ref, e.sha = "refs/heads/"+branch, after
	}
	if len(r.listeners(e.sha, e.name)) == 0 {
		return
	}
	e.payload, e.branch = r.pushPayload(login, "refs/heads/"+branch, before, after), branch
	e.changed = func() []string { return r.changedPaths(from + ".." + cmp.Or(after, from)) }
	r.trigger(e)
}

func (r *Repo) changedPaths(revisions string) []string {
	return strings.FieldsFunc(r.git("diff", "--name-only", "--no-renames", "-z", revisions), func(c rune) bool { return c == 0 })
}

// completedEvent starts the workflows that name a run's workflow under workflow_run.
// GitHub chains three of them at most.
func (r *Repo) completedEvent(run *Run) {
	if run.conclusion == held || run.event.depth == 3 || !run.UsesLooptick() && r.lost("workflow_run", "") {
		return
	}
	e := r.onDefault("workflow_run", run.Actor, payload{Action: completed, Run: new(run.json())})
	e.branch, _ = run.Head()
	e.depth = run.event.depth + 1
	r.trigger(e)
}

// Head is the branch and commit that the API shows for a run: of a pull request, its own and not the trial merge.
func (run *Run) Head() (branch, sha string) {
	if pr := run.event.payload.Pull; pr != nil {
		return pr.Head.Ref, pr.Head.SHA
	}
	return run.Branch, run.SHA
}

// FireCron queues a run for each schedule entry of each enabled workflow, or
// only for the entries with the given expressions, and returns the runs.
func (r *Repo) FireCron(only ...string) (runs []*Run) {
	defer r.f.lock()()
	for _, w := range r.listeners(r.branches()[defaultBranch], "schedule") {
		for _, cron := range w.On["schedule"].crons {
			if len(only) == 0 || slices.Contains(only, cron) {
				runs = append(runs, r.queue(w, r.onDefault("schedule", r.Owner, payload{Schedule: cron, Workflow: w.path})))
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
