package spec

import (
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

// HasLabel reports whether an issue's label starts the loop. Like GitHub, it ignores letter case.
func (t Triggers) HasLabel(label string) bool {
	return slices.ContainsFunc(t.Labels, func(l string) bool { return strings.EqualFold(l, label) })
}

// Equal reports whether two sets of triggers are the same.
func (t Triggers) Equal(other Triggers) bool {
	a, b := t.Push, other.Push
	samePush := a == b || a != nil && b != nil && slices.Equal(a.Branches, b.Branches) && slices.Equal(a.Paths, b.Paths)
	return samePush && slices.Equal(t.Schedule, other.Schedule) && slices.Equal(t.Labels, other.Labels)
}

// Any reports whether there is a trigger at all.
func (t Triggers) Any() bool { return len(t.Schedule) > 0 || t.AnyEvent() }

// AnyEvent reports whether an event on GitHub, and not only the clock, starts the loop.
func (t Triggers) AnyEvent() bool { return t.Push != nil || len(t.Labels) > 0 }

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
		property{"issues", "Start on an issue.", requiring("labels", objectOf(
			property{"labels", "Labels that start the loop when a writer adds one.", nonEmpty(listOf(anyText))},
		))},
	)
}
