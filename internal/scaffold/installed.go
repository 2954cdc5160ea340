package scaffold

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/lazy"
	"github.com/looptick/looptick/internal/spec"
)

// A Workflow is one of a repository's workflows that runs looptick.
type Workflow struct {
	File   string
	Action Action // zero if no step names a copy of the action
	Token  Token

	text   string // without its comments
	broken error  // why it could not be read, which leaves the rest empty
	on     events
	grants *grants // nil leaves the permissions to the repository's settings
	calls  bool    // it calls split.yml, and has no step of its own
}

// A Token says whose a workflow gives looptick as github-token.
type Token int

// The tokens.
const (
	WorkflowToken Token = iota
	EitherToken         // another, with the workflow's to fall back on
	OtherToken          // an App's or a person's
)

// LeftToApp reports whether the workflows can be dispatched and nothing else, as suits looptick's App.
func LeftToApp(workflows []Workflow) bool {
	return len(workflows) > 0 && !slices.ContainsFunc(workflows, func(w Workflow) bool { return !w.rearms() || len(w.on) > 1 })
}

// rearms reports whether the workflow has the trigger for the next tick.
func (w Workflow) rearms() bool {
	_, has := w.on["workflow_dispatch"].Inputs[github.LoopInput]
	return has
}

var (
	yamlComment = lazy.MustCompile(`(?m)(^|\s)#.*`)
	identifier  = lazy.MustCompile(`\w+`)
)

// Mentions reports whether a variable's name is anywhere in the workflow, outside its comments.
func (w Workflow) Mentions(name string) bool {
	return slices.Contains(identifier.FindAllString(w.text, -1), name)
}

var secretUse = lazy.MustCompile(`\$\{\{\s*secrets\.(\w+)\s*\}\}`)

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
	entries, _ := fs.ReadDir(repository, github.WorkflowDir) // no folder, no workflows
	for _, e := range entries {
		if _, isYAML := spec.NameOf(e.Name()); !isYAML {
			continue
		}
		switch w, ours := readWorkflow(path.Join(github.WorkflowDir, e.Name()), folder{repository, github.WorkflowDir}.text(e.Name())); {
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
	w = Workflow{File: file, text: yamlComment.ReplaceAllString(text, "")}
	var doc struct {
		On          events
		Permissions *grants
		Jobs        map[string]struct {
			Uses        string
			Permissions *grants
			Secrets     passed
			Steps       []struct {
				Uses, Run string
				With      passed
			}
		}
	}
	err := spec.CheckYAML([]byte(text))
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &doc)
	}
	if err != nil {
		w.broken = errors.New(spec.Headline(yaml.FormatError(err, false, false), 120))
		return w, strings.Contains(text, "looptick")
	}
	w.on = doc.On
	for _, id := range slices.Sorted(maps.Keys(doc.Jobs)) {
		job := doc.Jobs[id]
		w.grants = cmp.Or(job.Permissions, doc.Permissions)
		if namesLooptick(job.Uses) {
			w.Token, w.calls = job.Secrets.token, true
			return w, true
		}
		for _, step := range job.Steps {
			if namesLooptick(step.Uses) || strings.Contains(step.Run, "looptick action") {
				w.Action, _ = ParseAction(step.Uses)
				w.Token = step.With.token
				return w, true
			}
		}
	}
	// A copy of the action may have any name, but the input for the next tick gives it away.
	return w, w.rearms()
}

func namesLooptick(uses string) bool { return strings.Contains(strings.ToLower(uses), "looptick") }
