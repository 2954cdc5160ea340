package doctor

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/scaffold"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/view"
)

// Forge is what the doctor asks of GitHub.
type Forge interface {
	Settings(ctx context.Context) (github.Settings, error)
	ActionsPolicy(ctx context.Context) (github.ActionsPolicy, error)
	WorkflowState(ctx context.Context, file string) (string, error)
	Secrets(ctx context.Context) ([]string, error)
	Rules(ctx context.Context, branch string) ([]string, error)
}

// SettingFindings returns what the repository's settings and rules would prevent.
// What the token may not read is named, and never taken to be right.
func (p Patient) SettingFindings(ctx context.Context, forge Forge) (view.Findings, error) {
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
	all.policy(forge.ActionsPolicy(ctx))
	workflows := scaffold.Workflows(p.Files)
	for _, w := range workflows {
		state, err := forge.WorkflowState(ctx, path.Base(w.File))
		all.workflow(w.File, p.Branch, state, err)
	}
	has, err := forge.Secrets(ctx)
	all.secrets(workflows, has, err)
	for _, b := range p.branches() {
		rules, err := forge.Rules(ctx, b.name)
		all.rules(b, rules, err)
	}
	return all.Findings, nil
}

func (all *findings) unread(topic string, err error) bool {
	if _, denied := errors.AsType[*github.SetupError](err); denied || errors.Is(err, github.ErrNotFound) {
		all.add(view.Note, topic, "not checked, as this token may not read it; an administrator's may")
	} else if err != nil {
		all.add(view.Note, topic, "not checked: %v", err)
	}
	return err != nil
}

func (all *findings) policy(p github.ActionsPolicy, err error) {
	const where = "Settings > Actions > General"
	switch {
	case all.unread("Actions", err):
		return
	case !p.Enabled:
		all.add(view.Problem, "Actions", "they are off; allow them in %s", where)
	case p.Allowed != "all" && p.Allowed != "": // GitHub may leave it out
		all.add(view.Note, "Actions", "only some are allowed (%s); see that your copy of looptick is among them, in %s", p.Allowed, where)
	default:
		all.add(view.OK, "Actions", "are on")
	}
	if p.Pinned {
		all.add(view.Note, "Actions", "they must be pinned; name a full commit after the @ in `uses`")
	}
	if !p.OpensPulls {
		all.add(view.Problem, "pull requests", "a workflow may not open one; turn on \"Allow GitHub Actions to create and approve pull requests\" in %s", where)
	}
}

func (all *findings) workflow(file, branch, state string, err error) {
	switch {
	case errors.Is(err, github.ErrNotFound), state == "deleted":
		all.add(view.Problem, file, "GitHub does not have it; push it to %s", branch)
	case all.unread(file, err):
	case state != "active":
		all.add(view.Problem, file, "it is switched off (%s); `gh workflow enable %s` switches it on", state, path.Base(file))
	default:
		all.add(view.OK, file, "is active on GitHub")
	}
}

func (all *findings) secrets(workflows []scaffold.Workflow, has []string, err error) {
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
	}
}

// A branch is one that looptick pushes to, with the rules that stop only this kind.
type branch struct {
	name, pattern string
	alsoStopped   []string
}

func (p Patient) branches() []branch {
	sample := loop.State{ID: spec.DefaultName}
	for _, l := range p.Loops {
		name, _ := spec.NameOf(l.File)
		sample.ID = cmp.Or(name, sample.ID)
	}
	all := []branch{{store.Branch, store.Branch, nil}, {store.OwnBranch(sample.ID, sample.Origin), store.OwnPrefix + "**", []string{"non_fast_forward", github.Protection}}}
	if slices.ContainsFunc(p.Loops, func(l scaffold.Loop) bool { return l.Has(spec.KindCI) }) {
		all = append(all, branch{store.CIBranch(sample), store.CIPrefix + "**", []string{"non_fast_forward", "deletion", github.Protection}})
	}
	return all
}

func (all *findings) rules(b branch, rules []string, err error) {
	// No plain push of an unsigned commit gets past the first. The second depend on their settings.
	stopping := append([]string{"creation", "update", "pull_request", "merge_queue", "required_status_checks", "required_signatures",
		"required_deployments", "workflows", "code_scanning"}, b.alsoStopped...)
	doubtful := []string{"branch_name_pattern", "commit_message_pattern", "commit_author_email_pattern", "committer_email_pattern",
		"file_path_restriction", "file_extension_restriction", "max_file_path_length", "max_file_size", github.Protection}
	among := func(kinds []string) []string {
		return slices.DeleteFunc(kinds, func(kind string) bool { return !slices.Contains(rules, kind) })
	}
	switch topic, stops, may := "branch "+b.pattern, among(stopping), among(doubtful); {
	case all.unread(topic, err):
	case len(stops) > 0:
		all.add(view.Problem, topic, "rules would refuse looptick's pushes (%s); exclude %s from them in Settings > Rules, or Settings > Branches", list(stops), b.pattern)
	case len(may) > 0:
		all.add(view.Note, topic, "rules may refuse looptick's pushes (%s); if they do, exclude %s from them in Settings > Rules, or Settings > Branches", list(may), b.pattern)
	default:
		all.add(view.OK, topic, "no rule stands in the way")
	}
}
