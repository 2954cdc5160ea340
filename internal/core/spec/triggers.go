package spec

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bmatcuk/doublestar/v4"
)

// Triggers say when a loop starts by itself.
type Triggers struct {
	Schedule []Schedule `json:"schedule,omitempty"`
	Push     *Push      `json:"push,omitempty"`
	Labels   []string   `json:"labels,omitempty"` // of issues

	CIFailure    *CIFailure    `json:"ci-failure,omitempty"`
	PullRequests *PullRequests `json:"pull-requests,omitempty"`
}

// CIFailure filters the failed workflow runs that start a loop.
type CIFailure struct {
	Workflows []string `json:"workflows,omitempty"` // names or files; none means any
	Branches  []string `json:"branches,omitempty"`  // as in Push
}

// Names reports whether the filter lists a workflow, by its name or its file. A nil filter lists none.
func (f *CIFailure) Names(name, file string) bool {
	return f != nil && (containsFold(f.Workflows, name) || slices.Contains(f.Workflows, file))
}

// Wants reports whether a failure of a workflow on a branch passes the filter. A nil filter wants none.
func (f *CIFailure) Wants(name, file, branch, defaultBranch string) bool {
	return f != nil && (len(f.Workflows) == 0 || f.Names(name, file)) && Push{Branches: f.Branches}.Wants(branch, defaultBranch)
}

// PullRequests picks the pull requests that a loop keeps: those by one of Authors, and those with one of Labels.
type PullRequests struct {
	Authors []string `json:"authors,omitempty"`
	Labels  []string `json:"labels,omitempty"`
}

// HasAuthor reports whether a user's pull requests are kept.
func (p PullRequests) HasAuthor(login string) bool { return containsFold(p.Authors, login) }

// HasLabel reports whether pull requests with a label are kept.
func (p PullRequests) HasLabel(label string) bool { return containsFold(p.Labels, label) }

// containsFold ignores letter case, as GitHub does in logins and labels.
func containsFold(list []string, name string) bool {
	return slices.ContainsFunc(list, func(listed string) bool { return strings.EqualFold(listed, name) })
}

// Push filters the pushes that start a loop.
type Push struct {
	Branches []string `json:"branches,omitempty"` // patterns; none means the default branch
	Paths    Globs    `json:"paths,omitempty"`
}

// Wants reports whether a push to branch passes the filter of branches.
func (p Push) Wants(branch, defaultBranch string) bool {
	if len(p.Branches) == 0 {
		return branch == defaultBranch
	}
	return slices.ContainsFunc(p.Branches, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, branch) })
}

// HasLabel reports whether an issue's label starts the loop.
func (t Triggers) HasLabel(label string) bool { return containsFold(t.Labels, label) }

// Equal reports whether two sets of triggers are the same, as they are stored.
func (t Triggers) Equal(other Triggers) bool {
	a, _ := json.Marshal(t) // Lists of strings always encode.
	b, _ := json.Marshal(other)
	return bytes.Equal(a, b)
}

// Any reports whether there is a trigger at all.
func (t Triggers) Any() bool { return len(t.Schedule) > 0 || t.AnyEvent() }

// AnyEvent reports whether an event on GitHub, and not only the clock, starts the loop.
func (t Triggers) AnyEvent() bool {
	return t.Push != nil || len(t.Labels) > 0 || t.CIFailure != nil || t.PullRequests != nil
}

func (d *decoder) triggers(n *node) (t Triggers) {
	zone := ""
	d.object(n, "on", []key{
		{"schedule", func(n *node) { t.Schedule = each(n, d.schedule) }},
		{"timezone", func(n *node) { zone = d.timezone(n) }},
		{"push", func(n *node) {
			t.Push = &Push{}
			d.object(n, "on.push", []key{
				{"branches", func(n *node) { t.Push.Branches = each(n, d.glob) }},
				{"paths", func(n *node) { t.Push.Paths = each(n, d.glob) }},
			})
		}},
		{"ci-failure", func(n *node) {
			t.CIFailure = &CIFailure{}
			d.object(n, "on.ci-failure", []key{
				{"workflows", func(n *node) { t.CIFailure.Workflows = each(n, d.text) }},
				{"branches", func(n *node) { t.CIFailure.Branches = each(n, d.glob) }},
			})
		}},
		{"pull-requests", func(n *node) {
			t.PullRequests = &PullRequests{}
			valid := d.object(n, "on.pull-requests", []key{
				{"authors", func(n *node) { t.PullRequests.Authors = each(n, d.login) }},
				{"labels", func(n *node) { t.PullRequests.Labels = each(n, d.text) }},
			})
			if valid && len(t.PullRequests.Authors)+len(t.PullRequests.Labels) == 0 {
				d.fail(n, "on.pull-requests does not say which to keep; add `labels: [loop]`, or `authors`")
			}
		}},
		{"issues", func(n *node) {
			if d.object(n, "on.issues", []key{{"labels", func(n *node) { t.Labels = each(n, d.text) }}}) && len(t.Labels) == 0 {
				d.fail(n, "on.issues needs labels, since anyone can open an issue; add `labels: [loop]`")
			}
		}},
	})
	if zone != "" && len(t.Schedule) == 0 {
		d.fail(n, "timezone has no schedule to apply to; add one, or remove it")
	}
	for i := range t.Schedule {
		if t.Schedule[i].Timezone == "" {
			t.Schedule[i].Timezone = zone
		}
	}
	return t
}

func triggersSchema() *jsonschema.Schema {
	schedule := func() *jsonschema.Schema {
		return anyOf(aCron(), requiring("cron", objectOf(
			property{"cron", "Minute, hour, day of the month, month and day of the week.", aCron()},
			property{"timezone", "The IANA time zone of this line.", anyText()},
		)))
	}
	return objectOf(
		property{"schedule", `Cron lines of five fields, such as "17 3 * * *".`, listOf(schedule)},
		property{"timezone", "The schedule's IANA time zone, such as Europe/Berlin; UTC by default.", anyText()},
		property{"push", "Start on a push.", orEmpty(objectOf(
			property{"branches", "Patterns of branches; the default branch if there are none.", listOf(anyText)},
			property{"paths", "Patterns of paths, one of which the push must change.", listOf(anyText)},
		))},
		property{"ci-failure", "Start when CI fails on a branch.", orEmpty(objectOf(
			property{"workflows", "Names of workflows; any if there are none. A failure of one that is named is re-run once first.", listOf(anyText)},
			property{"branches", "Patterns of branches; the default branch if there are none.", listOf(anyText)},
		))},
		property{"pull-requests", "Keep these pull requests mergeable.", objectOf(
			property{"authors", "Those that one of these users opens.", listOf(anyText)},
			property{"labels", "Those that a writer gives one of these labels.", listOf(anyText)},
		)},
		property{"issues", "Start on an issue.", requiring("labels", objectOf(
			property{"labels", "Labels that start the loop when a writer adds one.", nonEmpty(listOf(anyText))},
		))},
	)
}
