package scaffold

import (
	"strings"

	"github.com/looptick/looptick/internal/lazy"
	"github.com/looptick/looptick/internal/spec"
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
	Inputs                       map[string]struct{}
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

var workflowToken = lazy.MustCompile(`(?i)\b(github\.token|secrets\.GITHUB_TOKEN)\b`)

// passed is a step's `with`, or a job's `secrets`.
type passed struct{ token Token }

func (p *passed) UnmarshalYAML(decode func(any) error) error {
	var values struct {
		Token string `yaml:"github-token"`
	}
	_ = decode(&values) // `secrets: inherit` does not fit, and names no token
	switch other := workflowToken.ReplaceAllString(values.Token, ""); {
	case strings.Trim(other, "${} \n") == "":
	case other != values.Token:
		p.token = EitherToken
	default:
		p.token = OtherToken
	}
	return nil
}
