package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/workflow"
)

const (
	lineCommentTrigger = "pull_request_review_comment: {types: [created]}"
	// ownBranchesOnly is the condition in the manual's short workflow, which is for drafts alone.
	ownBranchesOnly = "!github.event.pull_request || startsWith("
)

// keeps reports whether the loop keeps pull requests without being asked.
func (l Loop) keeps() bool { return l.Keep || l.On.PullRequests != nil }

// startedBy reports whether a failure of the workflow can start the loop.
func (l Loop) startedBy(ci CI) bool {
	f := l.On.CIFailure
	return f != nil && (len(f.Workflows) == 0 || f.Names(ci.name, ci.file))
}

func namesOf(all []CI, wanted func(CI) bool) (names []string) {
	for _, ci := range all {
		if wanted(ci) {
			names = append(names, ci.name)
		}
	}
	return names
}

// ciTrigger writes the trigger for the workflows whose failures matter. It names them if it can, because a
// pattern for all of them includes looptick's own, whose every run then leaves skipped ones behind.
func ciTrigger(all []CI, loops []Loop) string {
	names := namesOf(all, func(ci CI) bool {
		return ci.onChanges || slices.ContainsFunc(loops, func(l Loop) bool { return l.startedBy(ci) })
	})
	// GitHub refuses a workflow that lists its own name.
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, "looptick") }) {
		names = []string{"**"}
	}
	return "workflow_run: {workflows: " + flowList(each(names, widened)) + ", types: [completed]}"
}

// pullTypes returns the types of pull_request events that start the loops' keeping.
func pullTypes(loops []Loop) (types []string) {
	for _, l := range loops {
		if p := l.On.PullRequests; p != nil {
			types = append(types, "opened", "reopened", when(len(p.Labels) > 0, "labeled"))
		}
	}
	return distinct(nonBlank(types))
}

func pullTrigger(loops []Loop) string {
	return "pull_request: {types: [" + strings.Join(append(pullTypes(loops), "ready_for_review", "closed"), ", ") + "]}"
}

// hears reports whether the end of each of those workflows starts a run.
func (s workflowSet) hears(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !s.has("workflow_run", func(e workflow.Event) bool { return ofType("completed")(e) && workflow.Matches(e.Workflows, name) })
	})
}

// unheard returns the triggers that the workflows lack for hearing at once of what a kept pull request needs.
func (s workflowSet) unheard(loops []Loop) (lacking []string) {
	lack := func(has bool, trigger string) {
		if !has {
			lacking = append(lacking, trigger)
		}
	}
	lack(s.hears(namesOf(s[0].ci, func(ci CI) bool { return ci.onChanges })), ciTrigger(s[0].ci, loops))
	lack(s.has("pull_request_review", ofType("submitted")), reviewTrigger)
	lack(s.has("pull_request_review_comment", ofType("created")), lineCommentTrigger)
	lack(!slices.ContainsFunc(pullTypes(loops), func(kind string) bool {
		return !s.has("pull_request", func(e workflow.Event) bool {
			return slices.Contains(e.Types, kind) || e.Types == nil && kind != "labeled"
		})
	}), pullTrigger(loops))
	return lacking
}

func addOrWiden(triggers []string) string {
	return "under `on`, add or widen to `" + strings.Join(triggers, "` and `") + "`"
}

// UnheardKeeping says what workflows that were written to serve `/loop keep` lack for it, as they do once CI has
// a new name. Only keeping has a use for line comments.
func UnheardKeeping(workflows []Workflow) string {
	s := listeners(workflows)
	if !s.has("pull_request_review_comment", ofType("created")) {
		return ""
	}
	lacking := s.unheard(nil)
	return when(len(lacking) > 0, "after `/loop keep`, failed CI or a review may wait for the next scheduled run; "+addOrWiden(lacking))
}

func (s workflowSet) onlyOwnBranches() bool {
	return !slices.ContainsFunc(s, func(w Workflow) bool { return !strings.Contains(w.text, ownBranchesOnly) })
}

// keepingGaps returns what the workflows lack for the loops that keep pull requests. The sweep makes up for all of it.
func (s workflowSet) keepingGaps(loops []Loop, defaultBranch string) (gaps []Gap) {
	if !slices.ContainsFunc(loops, Loop.keeps) {
		return nil
	}
	add := func(text string) { gaps = append(gaps, Gap{File: s[0].File, Text: text, Tolerable: true}) }
	lacking := s.unheard(loops)
	if !s.acceptsAllPushes(spec.Push{}, defaultBranch) {
		_, push := triggersFor(loops, defaultBranch)
		lacking = append(lacking, "push: "+push)
	}
	if len(lacking) > 0 {
		add("some of what a kept pull request needs waits for the next scheduled run; " + addOrWiden(lacking))
	}
	if len(pullTypes(loops)) > 0 && s.onlyOwnBranches() {
		add("the events of the pull requests in `on.pull-requests` are skipped; in the job's `if`, let other branches than looptick's through, as `looptick init` does")
	}
	return gaps
}

// ciFailureGaps returns why a failure that the loop waits for would not start it.
func (s workflowSet) ciFailureGaps(l Loop, loops []Loop) (gaps []Gap) {
	if l.On.CIFailure == nil {
		return nil
	}
	all := s[0].ci
	for _, name := range l.On.CIFailure.Workflows {
		one := spec.CIFailure{Workflows: []string{name}}
		if !slices.ContainsFunc(all, func(ci CI) bool { return one.Names(ci.name, ci.file) }) {
			text := fmt.Sprintf("on.ci-failure lists %q, and no workflow in %s has that name or file name", spec.Headline(name, 60), workflow.Dir)
			gaps = append(gaps, Gap{File: l.File, Text: text, Tolerable: true}) // GitHub has workflows of its own too.
		}
	}
	if !s.has("workflow_run", ofType("completed")) || !s.hears(namesOf(all, l.startedBy)) {
		gaps = append(gaps, Gap{File: l.File, Text: "not every failure that it waits for reaches this loop; in " + s[0].File + ", " + addOrWiden([]string{ciTrigger(all, loops)})})
	}
	return gaps
}

// annotationGaps says if a loop will be given failed CI without its annotations. split.yml never asks for them.
func (s workflowSet) annotationGaps(loops []Loop) (gaps []Gap) {
	if !slices.ContainsFunc(loops, func(l Loop) bool { return l.keeps() || l.On.CIFailure != nil }) {
		return nil
	}
	for _, w := range s {
		if slices.ContainsFunc(w.steps, func(s step) bool { return !s.calls && s.token() != OtherToken && !s.grants.Reads("checks") }) {
			gaps = append(gaps, Gap{File: w.File, Text: "the agent gets a failed job's log without its annotations; add `checks: read` to the permissions", Tolerable: true})
		}
	}
	return gaps
}
