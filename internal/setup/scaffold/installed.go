package scaffold

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A Workflow is one of a repository's workflows that runs looptick.
type Workflow struct {
	File   string
	Action Action // zero if no step names a copy of the action
	Token  Token

	text   string // without its comments
	broken error  // why it could not be read, which leaves the rest empty
	on     workflow.Events
	rearms bool // it has the trigger for the next tick
	// steps run looptick. If none can be told to, others has all that there are.
	steps, others []step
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
	return len(workflows) > 0 && !slices.ContainsFunc(workflows, func(w Workflow) bool { return !w.rearms || len(w.on) > 1 })
}

// calls reports whether the workflow calls split.yml, and has no step of its own.
func (w Workflow) calls() bool { return len(w.steps) > 0 && w.steps[0].calls }

// isSplit reports whether the workflow is a copy of split.yml, which does only what its caller says.
func (w Workflow) isSplit() bool {
	_, called := w.on["workflow_call"]
	return called && slices.ContainsFunc(w.steps, step.readsOnly)
}

func (w Workflow) hearsComments() bool { return workflowSet{w}.has("issue_comment", ofType("created")) }

var secretUse = lazyregexp.MustCompile(`\$\{\{\s*secrets\.(\w+)\s*\}\}`)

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
	entries, _ := fs.ReadDir(repository, workflow.Dir) // no folder, no workflows
	for _, e := range entries {
		if _, isYAML := spec.NameOf(e.Name()); !isYAML {
			continue
		}
		switch w, ours := readWorkflow(path.Join(workflow.Dir, e.Name()), folder{repository, workflow.Dir}.text(e.Name())); {
		case !ours || w.isSplit():
		case w.File == WorkflowFile:
			found = slices.Insert(found, 0, w)
		default:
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

// AnswersComments reports whether a workflow file runs looptick on a new comment.
func AnswersComments(file []byte) bool {
	text := plainText(file)
	if !strings.Contains(text, "issue_comment") { // spares most files the parser
		return false
	}
	w, ours := readWorkflow("", text)
	// GitHub may read a file that we cannot.
	return ours && (w.hearsComments() || w.broken != nil && mentions(w.text, "issue_comment"))
}

var (
	yamlComment = lazyregexp.MustCompile(`(?m)(^|\s)#.*`)
	ownWord     = lazyregexp.MustCompile(`(?i)\blooptick($|[^\w-])`)
)

func readWorkflow(file, text string) (w Workflow, ours bool) {
	w = Workflow{File: file, text: yamlComment.ReplaceAllString(text, "")}
	var doc workflow.File
	err := spec.CheckYAML([]byte(text))
	if err == nil {
		doc, err = workflow.Parse([]byte(text))
	}
	if err != nil {
		w.broken = errors.New(spec.Headline(workflow.ErrorText(err), 120))
		return w, ownWord.MatchString(w.text)
	}
	w.on, w.rearms = doc.On, workflow.TakesDispatch([]byte(text))
	all := stepsOf(doc)
	if w.steps = looptickAmong(all, w.rearms); len(w.steps) == 0 {
		w.others = all
		return w, w.rearms
	}
	w.Action, w.Token = w.steps[0].action(), w.steps[0].token()
	return w, true
}
