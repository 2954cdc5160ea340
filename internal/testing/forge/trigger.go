package forge

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

type input struct {
	Default  string
	Required bool
}

type trigger struct {
	Types, Branches, Tags, Paths list
	BranchesIgnore               list `yaml:"branches-ignore"`
	PathsIgnore                  list `yaml:"paths-ignore"`
	Workflows                    list
	Inputs                       map[string]input
	crons                        []string
}

func (t *trigger) UnmarshalYAML(decode func(any) error) error {
	var schedule []struct{ Cron string }
	if decode(&schedule) == nil {
		for _, entry := range schedule {
			t.crons = append(t.crons, entry.Cron)
		}
		return nil
	}
	type plain trigger
	return decode((*plain)(t))
}

// triggers is `on:`, as a name, a list or a map.
type triggers map[string]trigger

func (t *triggers) UnmarshalYAML(decode func(any) error) error {
	var names list
	if decode(&names) != nil {
		return decode((*map[string]trigger)(t))
	}
	*t = triggers{}
	for _, name := range names {
		(*t)[name] = trigger{}
	}
	return nil
}

// list may be written as its only item.
type list []string

func (l *list) UnmarshalYAML(decode func(any) error) error {
	if decode((*[]string)(l)) == nil {
		return nil
	}
	*l = list{""}
	return decode(&(*l)[0])
}

// accepts reports whether an event gets through the trigger's filters.
func (t trigger) accepts(e event) bool {
	types := t.Types
	if len(types) == 0 && e.name == "pull_request" {
		types = list{"opened", "synchronize", "reopened"}
	}
	switch {
	case len(types) > 0 && !slices.Contains(types, e.payload.Action):
		return false
	case e.name == "workflow_run" && !t.Workflows.matches(e.payload.Run.GetName()):
		return false
	case len(t.Tags) > 0 && len(t.Branches)+len(t.BranchesIgnore) == 0:
		return false
	}
	return passes(t.Branches, t.BranchesIgnore, e.branch) &&
		(len(t.Paths)+len(t.PathsIgnore) == 0 || e.changed == nil || passes(t.Paths, t.PathsIgnore, e.changed()...))
}

// passes reports whether one of the names is wanted and not ignored.
func passes(wanted, ignored list, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return (len(wanted) == 0 || wanted.matches(name)) && !ignored.matches(name)
	})
}

// matches lets the last pattern that fits decide. One that starts with "!" excludes.
func (l list) matches(name string) bool {
	for _, entry := range slices.Backward(l) {
		pattern, negated := strings.CutPrefix(entry, "!")
		// GitHub's "**.go" crosses folders, which doublestar's does not.
		if doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, "**.", "**/*."), name) {
			return !negated
		}
	}
	return false
}
