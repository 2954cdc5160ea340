package scaffold

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/lazy"
	"github.com/looptick/looptick/internal/spec"
)

// WorkflowFile is where a new workflow goes.
const WorkflowFile = workflowDir + "/loop.yml"

const workflowDir = ".github/workflows"

// An Action is a copy of looptick, as a step's `uses` names it.
type Action struct {
	Repository, Ref string
	Host            bool // the composite action, in place of the container
}

// Unpublished stands in until a person names their own copy.
var Unpublished = Action{Repository: "OWNER/looptick", Ref: "v1"}

var (
	actionName = lazy.MustCompile(`^([A-Za-z0-9][\w-]*/[\w.-]+)(/host)?@([\w./+-]+)$`)
	commitID   = lazy.MustCompile(`^[0-9a-f]{40}$`)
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

var permissions = []struct{ Scope, For string }{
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

// NewWorkflow returns the text of a workflow that wakes all the loops.
func NewWorkflow(action Action, loops []Loop, defaultBranch string) (string, error) {
	var crons []string
	var pushes []spec.Push
	for _, l := range loops {
		for _, s := range l.On.Schedule {
			crons = append(crons, cronEntry(s))
		}
		if l.On.Push != nil {
			pushes = append(pushes, *l.On.Push)
		}
	}
	var b strings.Builder
	err := workflowTemplate().Execute(&b, struct {
		Action         Action
		Crons, Secrets []string
		Push           string
		Permissions    []struct{ Scope, For string }
	}{action, distinct(crons), Secrets(loops), pushEntry(pushes, defaultBranch), permissions})
	return b.String(), err
}

// runnersOwn are the variables that a job has without being given them.
var runnersOwn = lazy.MustCompile(`^(GITHUB_.*|RUNNER_.*|CI|PATH)$`)

// Secrets lists the variables that the workflow's step must be given.
func Secrets(loops []Loop) []string {
	var names []string
	for _, l := range loops {
		for _, a := range l.Agents() {
			if key := agent.Key(a); key != "" {
				names = append(names, key)
			}
			names = append(names, a.Env...)
		}
		names = append(names, l.Env...)
	}
	return slices.DeleteFunc(distinct(names), runnersOwn.MatchString)
}

// shortestCron is the least time that GitHub allows between scheduled runs.
const shortestCron = 5 * time.Minute

// cronEntry writes a schedule as GitHub takes it.
func cronEntry(s spec.Schedule) string {
	line := strings.ReplaceAll(s.Cron, "?", "*")
	slots := slotsOf(s)
	for i := 1; i < len(slots); i++ {
		if slots[i].Sub(slots[i-1]) < shortestCron {
			_, rest, _ := strings.Cut(line, " ")
			line = "*/5 " + rest
			break
		}
	}
	return "{cron: " + strconv.Quote(line) + when(s.Timezone != "" && s.Timezone != "UTC", ", timezone: "+s.Timezone) + "}"
}

// slotsOf samples a schedule's times: for a daily one, over both changes of the clocks.
func slotsOf(s spec.Schedule) []time.Time {
	slots := make([]time.Time, 0, 400)
	on := spec.Triggers{Schedule: []spec.Schedule{s}}
	for t := on.NextSlot(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)); !t.IsZero() && len(slots) < cap(slots); t = on.NextSlot(t) {
		slots = append(slots, t)
	}
	return slots
}

// pushEntry writes a filter that lets through at least what the loops want.
// Each loop's own filter is applied when the step runs.
func pushEntry(pushes []spec.Push, defaultBranch string) string {
	if len(pushes) == 0 {
		return ""
	}
	var branches, paths []string
	for _, p := range pushes {
		for _, branch := range branchesOf(p, defaultBranch) {
			branches = append(branches, widened(branch))
		}
		paths = append(paths, pathsOf(p)...)
	}
	if slices.Contains(paths, "**") {
		return "{branches: " + flowList(branches) + "}"
	}
	return "{branches: " + flowList(branches) + ", paths: " + flowList(paths) + "}"
}

func branchesOf(p spec.Push, defaultBranch string) []string {
	if len(p.Branches) == 0 {
		return []string{defaultBranch}
	}
	return p.Branches
}

// pathsOf spells out that, to a loop, a folder stands for all that is in it.
func pathsOf(p spec.Push) []string {
	if len(p.Paths) == 0 {
		return []string{"**"}
	}
	var paths []string
	for _, pattern := range p.Paths {
		pattern = widened(pattern)
		paths = append(paths, pattern)
		if base := path.Base(pattern); !strings.HasSuffix(base, "**") && !fileName.MatchString(base) {
			paths = append(paths, pattern+"/**")
		}
	}
	return paths
}

var fileName = lazy.MustCompile(`.\.[A-Za-z]\w+$|\*\.\w+$`)

// widened cuts a pattern at the first sign that GitHub's filters read another way.
func widened(pattern string) string {
	if i := strings.IndexAny(pattern, "{?+[!"); i >= 0 {
		return strings.TrimRight(pattern[:i], "*") + "**"
	}
	return pattern
}

func flowList(values []string) string {
	values = distinct(values)
	for i, value := range values {
		values[i] = strconv.Quote(value)
	}
	return "[" + strings.Join(values, ", ") + "]"
}

// distinct drops repeats, and keeps the order.
func distinct(values []string) (kept []string) {
	for _, value := range values {
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
