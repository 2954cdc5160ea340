package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A Gap is something that a file needs and the workflows lack, with its fix.
type Gap struct {
	File, Text string
	Tolerable  bool // the loops may run despite it
}

// Gaps returns what is wrong in the workflows, and what they lack for the loops.
func Gaps(workflows []Workflow, loops []Loop, defaultBranch string) []Gap {
	return slices.Concat(lacks(workflows, loops, defaultBranch), placeholders(workflows), mistakes(workflows))
}

// lacks returns the missing permissions and triggers. It checks no triggers while a workflow is unreadable, because
// that one may have them. With no workflow, it reports only the loops that have triggers.
func lacks(workflows []Workflow, loops []Loop, defaultBranch string) (gaps []Gap) {
	if len(workflows) == 0 {
		for _, l := range loops {
			if l.On.Any() {
				gaps = append(gaps, Gap{File: l.File, Text: "no workflow runs looptick, so nothing in `on` starts this loop; `looptick init` writes one"})
			}
		}
		return gaps
	}
	for _, w := range workflows {
		if w.broken != nil {
			gaps = append(gaps, Gap{File: w.File, Text: fmt.Sprintf("it cannot be read as a workflow (%v), so no trigger was checked", w.broken)})
		}
		for _, text := range w.permissionGaps() {
			gaps = append(gaps, Gap{File: w.File, Text: text})
		}
	}
	if slices.ContainsFunc(workflows, func(w Workflow) bool { return w.broken != nil }) {
		return gaps
	}
	if LeftToApp(workflows) {
		text := "its only trigger is workflow_dispatch, so no comment, push, label or schedule reaches a loop unless looptick's GitHub App is installed; without that, under `on`, add "
		return append(gaps, Gap{File: workflows[0].File, Text: text + triggersBesideDispatch(loops, defaultBranch, workflows[0].ci), Tolerable: true})
	}
	set := workflowSet(workflows)
	for _, text := range set.commonGaps() {
		gaps = append(gaps, Gap{File: workflows[0].File, Text: text})
	}
	for _, l := range loops {
		gaps = slices.Concat(gaps, set.triggerGaps(l, defaultBranch), set.ciFailureGaps(l, loops))
	}
	return slices.Concat(gaps, set.keepingGaps(loops, defaultBranch), set.annotationGaps(loops), approvalGaps(workflows, loops))
}

func (w Workflow) permissionGaps() (texts []string) {
	if len(w.steps) == 0 && len(w.others) > 0 {
		// Any of these steps may run looptick, so one with the permissions is enough.
		if texts = each(w.others, step.permissionGap); slices.Contains(texts, "") {
			return nil
		}
		return texts[len(texts)-1:]
	}
	return nonBlank(distinct(each(w.steps, step.permissionGap)))
}

func (s step) permissionGap() string {
	// Permissions apply only to GITHUB_TOKEN, but split.yml requests them whichever token is used.
	if s.token() == OtherToken && !s.calls || s.readsOnly() {
		return ""
	}
	var lacking []string
	for _, p := range permissions {
		if !s.grants.Writes(p.Scope) {
			lacking = append(lacking, p.Scope+": write")
		}
	}
	if s.callsOIDC && !s.grants.Writes("id-token") {
		lacking = append(lacking, "id-token: write")
	}
	switch list := strings.Join(lacking, ", "); {
	case s.grants == nil:
		return "it names no permissions, and a repository's default may be to read only; add `permissions: {" + list + "}`"
	case list != "":
		return "looptick's job lacks permissions; add `" + list + "`"
	}
	return ""
}

type workflowSet []Workflow

// has reports whether some workflow triggers on the event, with a filter for which accepts returns true.
func (s workflowSet) has(name string, accepts func(workflow.Event) bool) bool {
	return slices.ContainsFunc(s, func(w Workflow) bool {
		e, ok := w.on[name]
		return ok && accepts(e)
	})
}

func ofType(name string) func(workflow.Event) bool {
	return func(e workflow.Event) bool { return e.Types == nil || slices.Contains(e.Types, name) }
}

func (s workflowSet) schedule() (all spec.Triggers) {
	for _, w := range s {
		for _, line := range w.on["schedule"].Schedule {
			all.Schedule = append(all.Schedule, spec.Schedule(line))
		}
	}
	return all
}

func (s workflowSet) commonGaps() (texts []string) {
	if !slices.ContainsFunc(s, func(w Workflow) bool { return w.takesDispatch }) {
		texts = append(texts, "no tick can start the next; under `on`, add `"+dispatchTrigger+"`")
	}
	if !slices.ContainsFunc(s, Workflow.runsOnComments) {
		texts = append(texts, "/loop comments go unheard; under `on`, add `"+commentTrigger+"`")
	}
	if s.schedule().Schedule == nil {
		texts = append(texts, "nothing revives a lost run or ends a long wait; under `on`, add `schedule: ["+sweepCron+"]`")
	}
	return texts
}
