package workflow

import (
	"maps"
	"slices"
	"strings"
)

// This file reads the keys of a workflow that may be written in more than one form.

// Events is `on`, which may be a name, a list of names or a mapping.
type Events map[string]Event

// UnmarshalYAML accepts each form that GitHub does.
func (e *Events) UnmarshalYAML(decode func(any) error) error {
	var names oneOrMore
	if decode(&names) != nil {
		return decode((*map[string]Event)(e))
	}
	*e = Events{}
	for _, name := range names {
		(*e)[name] = Event{}
	}
	return nil
}

// A Schedule is an entry of `on.schedule`.
type Schedule struct{ Cron, Timezone string }

// An Event holds the filters of one entry of `on`.
type Event struct {
	Types, Branches, Tags, Paths oneOrMore
	Workflows                    oneOrMore
	BranchesIgnore               oneOrMore  `yaml:"branches-ignore"`
	TagsIgnore                   oneOrMore  `yaml:"tags-ignore"`
	PathsIgnore                  oneOrMore  `yaml:"paths-ignore"`
	Schedule                     []Schedule `yaml:"-"`
}

// UnmarshalYAML accepts each form that GitHub does.
func (e *Event) UnmarshalYAML(decode func(any) error) error {
	if decode(&e.Schedule) == nil {
		return nil
	}
	type plain Event
	return decode((*plain)(e))
}

type oneOrMore []string

func (l *oneOrMore) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) != nil {
		return decode((*[]string)(l))
	}
	*l = oneOrMore{one}
	return nil
}

// Permissions is `permissions`, which may be one word for every scope.
type Permissions struct {
	all    string
	scopes map[string]string
}

// UnmarshalYAML accepts each form that GitHub does.
func (g *Permissions) UnmarshalYAML(decode func(any) error) error {
	if decode(&g.scopes) == nil {
		return nil
	}
	return decode(&g.all)
}

// Writes reports whether write access to the scope is granted.
func (g *Permissions) Writes(scope string) bool {
	return g != nil && (g.all == "write-all" || g.scopes[scope] == "write")
}

// Reads reports whether any access to the scope is granted.
func (g *Permissions) Reads(scope string) bool {
	return g.Writes(scope) || g != nil && (g.all == "read-all" || g.scopes[scope] == "read")
}

// Concurrency is `concurrency`, which may be the group's name alone.
type Concurrency string

// UnmarshalYAML accepts each form that GitHub does.
func (g *Concurrency) UnmarshalYAML(decode func(any) error) error {
	var long struct{ Group string }
	if decode(&long) != nil {
		return decode((*string)(g))
	}
	*g = Concurrency(long.Group)
	return nil
}

// Settings is `with`, `env` or `secrets`.
type Settings struct {
	List []Setting
	Open bool // It is `inherit` or an expression, and so may hold any name.
}

// A Setting is one name with its value.
type Setting struct {
	Name, Value string
	Nested      bool // It is a list or a mapping.
}

// UnmarshalYAML accepts each form that GitHub does.
func (s *Setting) UnmarshalYAML(decode func(any) error) error {
	s.Nested = decode(&s.Value) != nil
	return nil
}

// UnmarshalYAML accepts each form that GitHub does.
func (s *Settings) UnmarshalYAML(decode func(any) error) error {
	var byName map[string]Setting
	s.Open = decode(&byName) != nil
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s.List = append(s.List, Setting{name, strings.TrimSpace(byName[name].Value), byName[name].Nested})
	}
	return nil
}

// Value returns the value for a name, or "". GitHub takes an input's or a secret's name in any case.
func (s Settings) Value(name string) string {
	if i := slices.IndexFunc(s.List, func(one Setting) bool { return strings.EqualFold(one.Name, name) }); i >= 0 {
		return s.List[i].Value
	}
	return ""
}

// Besides returns the names that are not among known.
func (s Settings) Besides(known []string) (names []string) {
	for _, one := range s.List {
		if !slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(one.Name, name) }) {
			names = append(names, one.Name)
		}
	}
	return names
}

// Over returns s, with outer's values for the names that it lacks.
func (s Settings) Over(outer Settings) Settings {
	return Settings{slices.Concat(s.List, outer.List), s.Open || outer.Open}
}

// Shared reports whether two runs can be in the group.
func (g Concurrency) Shared() bool {
	return g != "" && !strings.Contains(string(g), "github.run_id") && !strings.Contains(string(g), "github.run_number")
}
