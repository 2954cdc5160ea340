package scaffold

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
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

	name          string
	ci            []CI   // the repository's other workflows
	text          string // without its comments
	broken        error  // the parse error; the other fields are then unset
	on            workflow.Events
	takesDispatch bool // it has the workflow_dispatch trigger that starts the next tick
	// steps are the steps that run looptick. If none is recognised, others holds every step.
	steps, others []step
}

// A Token is the kind of token that a workflow passes as github-token.
type Token int

// The kinds of token.
const (
	WorkflowToken Token = iota
	EitherToken         // another token, falling back on GITHUB_TOKEN
	OtherToken          // an App's or a person's
)

// LeftToApp reports whether workflow_dispatch is the workflows' only trigger, as when the GitHub App starts them.
func LeftToApp(workflows []Workflow) bool {
	return len(workflows) > 0 && !slices.ContainsFunc(workflows, func(w Workflow) bool { return !w.takesDispatch || len(w.on) > 1 })
}

// Events returns the names of the events that start the workflow.
func (w Workflow) Events() []string { return slices.Sorted(maps.Keys(w.on)) }

func (w Workflow) calls() bool { return len(w.steps) > 0 && w.steps[0].calls }

// isSplit reports whether the workflow is a copy of split.yml, which does only what its caller says.
func (w Workflow) isSplit() bool {
	_, called := w.on["workflow_call"]
	return called && slices.ContainsFunc(w.steps, step.readsOnly)
}

func (w Workflow) runsOnComments() bool {
	return workflowSet{w}.has("issue_comment", ofType("created"))
}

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

// Workflows returns the workflows that run looptick, with loop.yml first.
func Workflows(repository fs.FS) []Workflow {
	found, others := readWorkflows(repository)
	for i := range found {
		found[i].ci = others
	}
	return found
}

// OtherWorkflows returns the repository's readable workflows that run by themselves and do not run looptick.
func OtherWorkflows(repository fs.FS) []CI {
	_, others := readWorkflows(repository)
	return others
}

func readWorkflows(repository fs.FS) (found []Workflow, others []CI) {
	entries, _ := fs.ReadDir(repository, workflow.Dir)
	for _, e := range entries {
		if _, isYAML := spec.NameOf(e.Name()); !isYAML {
			continue
		}
		switch w, ours := readWorkflow(path.Join(workflow.Dir, e.Name()), folder{repository, workflow.Dir}.text(e.Name())); {
		case !ours:
			if delete(w.on, "workflow_call"); len(w.on) > 0 {
				_, onPull := w.on["pull_request"]
				_, onPush := w.on["push"]
				others = append(others, CI{cmp.Or(w.name, w.File), e.Name(), onPull || onPush})
			}
		case w.isSplit():
		case w.File == WorkflowFile:
			found = slices.Insert(found, 0, w)
		default:
			found = append(found, w)
		}
	}
	return found, others
}

// RunsLooptick reports whether a workflow file runs looptick.
func RunsLooptick(file []byte) bool {
	_, ours := readWorkflow("", plainText(file))
	return ours
}

// AnswersComments reports whether a workflow file runs looptick on a new comment.
func AnswersComments(file []byte) bool {
	text := plainText(file)
	if !strings.Contains(text, "issue_comment") { // most files then need no parsing
		return false
	}
	w, ours := readWorkflow("", text)
	// GitHub may accept a file that our parser rejects.
	return ours && (w.runsOnComments() || w.broken != nil && mentions(w.text, "issue_comment"))
}

// RunsLoopOnPull reports whether a workflow file starts a loop on each new commit of a pull request into a branch.
func RunsLoopOnPull(file []byte, base string) bool {
	w, ours := readWorkflow("", plainText(file))
	return ours && workflow.File{On: w.on}.RunsOnPull(base) && w.namesLoop()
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
	w.name, w.on, w.takesDispatch = doc.Name, doc.On, workflow.TakesDispatch([]byte(text))
	all := stepsOf(doc)
	if w.steps = looptickAmong(all, w.takesDispatch); len(w.steps) == 0 {
		w.others = all
		return w, w.takesDispatch
	}
	w.Action, w.Token = w.steps[0].action(), w.steps[0].token()
	return w, true
}

// A CI is one of a repository's workflows that does not run looptick.
type CI struct {
	name, file string
	onChanges  bool // A pull request or a push starts it.
}
