package scaffold

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/looptick/looptick/internal/lazy"
	"github.com/looptick/looptick/internal/spec"
)

// A Workflow is one of a repository's workflows that runs looptick.
type Workflow struct {
	File   string
	Action Action // zero if no step names a copy of the action

	text   string
	broken error // why it could not be read, which leaves the rest empty
	on     events
	grants *grants // nil leaves the permissions to the repository's settings
}

// Mentions reports whether a variable's name is anywhere in the workflow.
func (w Workflow) Mentions(name string) bool { return strings.Contains(w.text, name) }

var secretUse = lazy.MustCompile(`(?m)^[^#\n]*\$\{\{\s*secrets\.(\w+)\s*\}\}`)

// Secrets returns the names of the repository's secrets that the workflow uses.
func (w Workflow) Secrets() (names []string) {
	for _, m := range secretUse.FindAllStringSubmatch(w.text, -1) {
		if name := strings.ToUpper(m[1]); name != "GITHUB_TOKEN" {
			names = append(names, name)
		}
	}
	return distinct(names)
}

// Workflows finds those that run looptick, with loop.yml first.
func Workflows(repository fs.FS) []Workflow {
	var found []Workflow
	entries, _ := fs.ReadDir(repository, workflowDir) // no folder, no workflows
	for _, e := range entries {
		if _, isYAML := spec.NameOf(e.Name()); !isYAML {
			continue
		}
		switch w, ours := readWorkflow(path.Join(workflowDir, e.Name()), folder{repository, workflowDir}.text(e.Name())); {
		case ours && w.File == WorkflowFile:
			found = slices.Insert(found, 0, w)
		case ours:
			found = append(found, w)
		}
	}
	return found
}

// RunsLooptick reports whether a workflow file does.
func RunsLooptick(file []byte) bool {
	_, ours := readWorkflow("", plainText(file))
	return ours
}

func readWorkflow(file, text string) (w Workflow, ours bool) {
	w = Workflow{File: file, text: text}
	var doc struct {
		On          events
		Permissions *grants
		Jobs        map[string]struct {
			Uses        string
			Permissions *grants
			Steps       []struct{ Uses, Run string }
		}
	}
	err := spec.CheckYAML([]byte(text))
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &doc)
	}
	if err != nil {
		w.broken = fmt.Errorf("%s", spec.Headline(yaml.FormatError(err, false, false), 120))
		return w, strings.Contains(text, "looptick")
	}
	w.on = doc.On
	// A copy of the action may have any name, but the input for the next tick gives it away.
	_, rearms := doc.On["workflow_dispatch"].Inputs["loop"]
	for _, id := range slices.Sorted(maps.Keys(doc.Jobs)) {
		job := doc.Jobs[id]
		w.grants = cmp.Or(job.Permissions, doc.Permissions)
		if namesLooptick(job.Uses) {
			return w, true
		}
		for _, step := range job.Steps {
			if namesLooptick(step.Uses) || strings.Contains(step.Run, "looptick action") {
				w.Action, _ = ParseAction(step.Uses)
				return w, true
			}
		}
	}
	return w, rearms
}

func namesLooptick(uses string) bool { return strings.Contains(strings.ToLower(uses), "looptick") }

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
