package doctor

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// Forge is what the doctor asks of GitHub.
type Forge interface {
	Settings(ctx context.Context) (ghapi.Settings, error)
	ActionsPolicy(ctx context.Context) (ghapi.ActionsPolicy, error)
	RunPolicies(ctx context.Context) ([]ghapi.RunPolicy, error)
	WorkflowState(ctx context.Context, file string) (string, error)
	Secrets(ctx context.Context) ([]string, error)
	Rules(ctx context.Context, branch string) ([]string, error)
}

// SettingFindings checks the repository's settings and rulesets, and notes those that the token cannot read.
func (p Repository) SettingFindings(ctx context.Context, forge Forge) (view.Findings, error) {
	settings, err := forge.Settings(ctx)
	if err != nil {
		return nil, err
	}
	var all findings
	if settings.Archived {
		all.add(view.Problem, "repository", "it is archived, so nothing can be pushed; unarchive it in Settings > General")
	}
	if settings.Issues {
		all.add(view.OK, "issues", "are on")
	} else {
		all.add(view.Problem, "issues", "they are off, so an escalation reaches nobody; turn them on in Settings > General > Features")
	}
	if settings.Pulls != nil && !*settings.Pulls {
		all.add(view.Problem, "pull requests", "they are off, so a result stays on its branch; turn them on in Settings > General > Features")
	} else if settings.PullsOpener == "collaborators_only" {
		all.add(view.Note, "pull requests", "only collaborators may open one; if GitHub refuses looptick's, pass a collaborator's token as github-token")
	}
	workflows := scaffold.Workflows(p.Files)
	// A server that has no such policies answers 404.
	if policies, err := forge.RunPolicies(ctx); !errors.Is(err, ghapi.ErrNotFound) && !all.unread("Actions policies", err) {
		all.runPolicies(policies, workflows)
	}
	if policy, err := forge.ActionsPolicy(ctx); !all.unread("Actions", err) {
		all.policy(policy)
		if !policy.OpensPulls {
			all.pullsRefused(workflows)
		}
	}
	for _, w := range workflows {
		state, err := forge.WorkflowState(ctx, path.Base(w.File))
		all.workflow(w.File, p.Branch, state, err)
	}
	has, err := forge.Secrets(ctx)
	loops, _ := scaffold.Served(workflows, p.Catalog, p.Loops)
	all.secrets(workflows, loops, has, err)
	for _, b := range p.branches() {
		rules, err := forge.Rules(ctx, b.name)
		all.rules(b, rules, err)
	}
	return all.Findings, nil
}

// unread reports whether a setting could not be read, and if so notes that.
func (all *findings) unread(topic string, err error) bool {
	if _, denied := errors.AsType[*ghapi.SetupError](err); denied || errors.Is(err, ghapi.ErrNotFound) {
		all.add(view.Note, topic, "not checked, as this token may not read it; an administrator's may")
	} else if err != nil {
		all.add(view.Note, topic, "not checked: %v", err)
	}
	return err != nil
}

const actionsPage = "Settings > Actions > General"

func (all *findings) policy(p ghapi.ActionsPolicy) {
	switch {
	case !p.Enabled:
		all.add(view.Problem, "Actions", "they are off; allow them in %s", actionsPage)
	case p.Allowed != "all" && p.Allowed != "": // GitHub may leave it out
		all.add(view.Note, "Actions", "only some are allowed (%s); see that your copy of looptick is among them, in %s", p.Allowed, actionsPage)
	default:
		all.add(view.OK, "Actions", "are on")
	}
	if p.Pinned {
		all.add(view.Note, "Actions", "they must be pinned; name a full commit after the @ in `uses`")
	}
}

func (all *findings) runPolicies(policies []ghapi.RunPolicy, workflows []scaffold.Workflow) {
	const page = "Settings > Actions > Policies"
	for _, w := range workflows {
		for _, p := range policies {
			if !p.Covers(w.File) {
				continue
			}
			if blocked := slices.DeleteFunc(w.Events(), func(event string) bool { return !p.Blocks(event) }); len(blocked) > 0 {
				all.add(view.Problem, w.File, "the policy %q blocks its triggers %s; allow them in %s", p.Name, strings.Join(blocked, ", "), page)
			}
			if p.LimitsActors() {
				all.add(view.Note, w.File, "the policy %q limits who may start it; see that it allows github-actions[bot], or the owner of github-token, "+
					"who starts each later tick, in %s", p.Name, page)
			}
		}
	}
}

// pullsRefused reports that Actions may not create pull requests, which matters only to GITHUB_TOKEN.
func (all *findings) pullsRefused(workflows []scaffold.Workflow) {
	const topic, fix = "pull requests", `turn on "Allow GitHub Actions to create and approve pull requests" in ` + actionsPage
	uses := func(token scaffold.Token) bool {
		return slices.ContainsFunc(workflows, func(w scaffold.Workflow) bool { return w.Token == token })
	}
	switch {
	case uses(scaffold.WorkflowToken) && scaffold.LeftToApp(workflows):
		all.add(view.Note, topic, "a workflow may not open one, and looptick's GitHub App may; without the App, %s", fix)
	case uses(scaffold.WorkflowToken), len(workflows) == 0:
		all.add(view.Problem, topic, "a workflow may not open one; %s", fix)
	case uses(scaffold.EitherToken):
		all.add(view.Note, topic, "a workflow may not open one with its own token; if github-token falls back on that, %s", fix)
	default:
		all.add(view.OK, topic, "are opened with the github-token that the workflow gives, which was not tried")
	}
}

func (all *findings) workflow(file, branch, state string, err error) {
	switch {
	case errors.Is(err, ghapi.ErrNotFound), state == "deleted":
		all.add(view.Problem, file, "GitHub does not have it; push it to %s", branch)
	case all.unread(file, err):
	case state != "active":
		all.add(view.Problem, file, "it is switched off (%s); `gh workflow enable %s` switches it on", state, path.Base(file))
	default:
		all.add(view.OK, file, "is active on GitHub")
	}
}

func (all *findings) secrets(workflows []scaffold.Workflow, loops []scaffold.Loop, has []string, err error) {
	if all.unread("secrets", err) {
		return
	}
	for _, w := range workflows {
		for _, name := range w.Secrets() {
			if slices.Contains(has, name) {
				all.add(view.OK, "secret "+name, "is set, and was not tried")
			} else {
				all.add(view.Problem, "secret "+name, "%s uses it, and neither the repository nor its organisation has it; unless an environment does, `gh secret set %s` adds it", w.File, name)
			}
		}
		for _, need := range w.Inherited(loops) {
			all.inherited(w.File, need, has)
		}
	}
}

func (all *findings) inherited(file string, need scaffold.Inheritance, has []string) {
	if i := slices.IndexFunc(has, func(name string) bool { return slices.Contains(need.Secrets, name) }); i >= 0 {
		all.add(view.OK, "secret "+has[i], "is set, and was not tried for %s", need)
		return
	}
	level := view.Problem
	if need.Optional {
		level = view.Note
	}
	all.add(level, "secret "+need.Secrets[0], "a loop needs %s, and %s inherits no secret that holds it; %s", need, file, need.Fix())
}
