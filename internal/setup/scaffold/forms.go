package scaffold

import (
	"maps"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// This file reads the keys of a workflow that may be written in more than one form.

// events is `on`, which may be a name, a list of names or a mapping.
type events map[string]event

func (e *events) UnmarshalYAML(decode func(any) error) error {
	var names oneOrMore
	if decode(&names) != nil {
		return decode((*map[string]event)(e))
	}
	*e = events{}
	for _, name := range names {
		(*e)[name] = event{}
	}
	return nil
}

type event struct {
	Types, Branches, Tags, Paths oneOrMore
	BranchesIgnore               oneOrMore `yaml:"branches-ignore"`
	TagsIgnore                   oneOrMore `yaml:"tags-ignore"`
	PathsIgnore                  oneOrMore `yaml:"paths-ignore"`
	schedule                     []spec.Schedule
}

func (e *event) UnmarshalYAML(decode func(any) error) error {
	if decode(&e.schedule) == nil {
		return nil
	}
	type plain event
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

// grants is `permissions`, which may be one word for every scope.
type grants struct {
	all    string
	scopes map[string]string
}

func (g *grants) UnmarshalYAML(decode func(any) error) error {
	if decode(&g.scopes) == nil {
		return nil
	}
	return decode(&g.all)
}

func (g *grants) writes(scope string) bool {
	return g != nil && (g.all == "write-all" || g.scopes[scope] == "write")
}

// group is `concurrency`, which may be the group's name alone.
type group string

func (g *group) UnmarshalYAML(decode func(any) error) error {
	var long struct{ Group string }
	if decode(&long) != nil {
		return decode((*string)(g))
	}
	*g = group(long.Group)
	return nil
}

// settings is `with`, `env` or `secrets`.
type settings struct {
	list []setting
	open bool // it is `inherit` or an expression, and so may hold any name
}

type setting struct {
	name, value string
	nested      bool // it is a list or a mapping
}

func (s *setting) UnmarshalYAML(decode func(any) error) error {
	s.nested = decode(&s.value) != nil
	return nil
}

func (s *settings) UnmarshalYAML(decode func(any) error) error {
	var byName map[string]setting
	s.open = decode(&byName) != nil
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s.list = append(s.list, setting{name, strings.TrimSpace(byName[name].value), byName[name].nested})
	}
	return nil
}

// value returns a name's, or "". GitHub takes an input's or a secret's name in any case.
func (s settings) value(name string) string {
	if i := slices.IndexFunc(s.list, func(one setting) bool { return strings.EqualFold(one.name, name) }); i >= 0 {
		return s.list[i].value
	}
	return ""
}

// besides returns the names that are not among known.
func (s settings) besides(known []string) (names []string) {
	for _, one := range s.list {
		if !slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(one.name, name) }) {
			names = append(names, one.name)
		}
	}
	return names
}

// over returns s, with outer's values for the names that it lacks.
func (s settings) over(outer settings) settings {
	return settings{slices.Concat(s.list, outer.list), s.open || outer.open}
}
