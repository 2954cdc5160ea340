package scaffold

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// WorkflowFile is where a new workflow goes.
const WorkflowFile = workflow.Dir + "/loop.yml"

// An Action is a copy of looptick, as a step's `uses` names it.
type Action struct {
	Repository, Ref string
	Host            bool // the host action, in place of the container
}

// Unpublished is the placeholder that is used until a person names their own copy of the action.
var Unpublished = Action{Repository: "OWNER/looptick", Ref: "v1"}

var (
	actionName = lazyregexp.MustCompile(`^([A-Za-z0-9][\w-]*/[\w.-]+)(/host)?@([\w./+-]+)$`)
	commitID   = lazyregexp.MustCompile(`^[0-9a-f]{40}$`)
)

// ParseAction reads OWNER/NAME@REF, or OWNER/NAME/host@REF.
func ParseAction(text string) (Action, error) {
	m := actionName.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return Action{}, fmt.Errorf("%q does not name an action; write OWNER/looptick@REF, with a tag or a commit as REF", spec.Headline(text, 80))
	}
	return Action{m[1], m[3], m[2] != ""}, nil
}

func (a Action) String() string { return a.Repository + when(a.Host, "/host") + "@" + a.Ref }

// Pinned reports whether the ref is a commit, which cannot move.
func (a Action) Pinned() bool { return commitID.MatchString(a.Ref) }

// Placeholder reports whether a person has yet to name the owner.
func (a Action) Placeholder() bool { return strings.HasPrefix(a.Repository, "OWNER/") }

// A Loop is a definition, and the file that it is in.
type Loop struct {
	File string
	spec.Definition
}

type permission struct{ Scope, For string }

var permissions = []permission{
	{"contents", "the state branch, and verified commits"},
	{"pull-requests", "pull requests, and comments on them"},
	{"issues", "escalations, and comments on issues"},
	{"statuses", "the commit status"},
	{"actions", "dispatching the next tick"},
}

//go:embed workflow.yml.tmpl
var workflowText string

var workflowTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Delims("[[", "]]").Parse(workflowText))
})

// NewWorkflow returns the text of a workflow with the triggers that the loops and `/loop keep` need.
// Only the host action gets the runner's steps and services.
func NewWorkflow(action Action, runner Runner, loops []Loop, defaultBranch string, ci ...CI) (string, error) {
	crons, push := triggersFor(loops, defaultBranch)
	var b strings.Builder
	err := workflowTemplate().Execute(&b, struct {
		Action         Action
		Runner         Runner
		Crons, Secrets []string
		Push, Pull, CI string
		KeepsOthers    bool
		Permissions    []permission
	}{action, runner, crons, secretsFor(loops, nil), push, pullTrigger(loops), ciTrigger(ci, loops), len(pullTypes(loops)) > 0, permissions})
	return b.String(), err
}

func distinct[T comparable](values []T) (kept []T) {
	for _, value := range values {
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
