package scaffold

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/looptick/looptick/examples"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// DefaultTemplate is the template for default.yml.
const DefaultTemplate = "verify-and-fix"

// A Template is an example definition.
type Template struct {
	Name string
	text string
}

// Templates returns every template, with the default first.
func Templates() []Template {
	var all []Template
	files, _ := fs.Glob(examples.Files, "*.yml") // embedded, so neither call can fail
	for _, file := range files {
		data, _ := examples.Files.ReadFile(file)
		t := Template{strings.TrimSuffix(file, ".yml"), plainText(data)}
		if t.Name == DefaultTemplate {
			all = slices.Insert(all, 0, t)
		} else {
			all = append(all, t)
		}
	}
	return all
}

// FindTemplate returns the template of that name.
func FindTemplate(name string) (Template, error) {
	var names []string
	for _, t := range Templates() {
		if strings.EqualFold(t.Name, name) {
			return t, nil
		}
		names = append(names, t.Name)
	}
	name = spec.Headline(name, 60)
	if nearest, near := spec.Nearest(name, names); near {
		return Template{}, fmt.Errorf("no template is named %q; did you mean %q?", name, nearest)
	}
	return Template{}, fmt.Errorf("no template is named %q; there are %s", name, strings.Join(names, ", "))
}

// Summary says in a sentence what the template does.
func (t Template) Summary() string {
	line, _, _ := strings.Cut(t.text, "\n")
	return strings.TrimPrefix(line, "# ")
}

// Instructions returns the comment that follows the summary.
func (t Template) Instructions() string {
	head, _, _ := strings.Cut(t.text, "\ngoal:")
	return strings.Join(strings.Split(head, "\n# ")[1:], " ")
}

// Text returns the template as it is written.
func (t Template) Text() string { return t.text }

// Definition returns the template with a project's commands, if it has a place for them.
func (t Template) Definition(setup []string, verify []spec.Check) spec.Definition {
	def, _ := spec.Parse(t.Name, []byte(t.text)) // tests check that every template parses
	if i := slices.IndexFunc(def.Verify, func(c spec.Check) bool { return checkLine.MatchString(items([]string{c.Run})) }); i >= 0 {
		def.Setup, def.Verify = setup, slices.Replace(def.Verify, i, i+1, verify...)
	}
	return def
}

// LoopName returns the default name for a loop made from t.
func (t Template) LoopName() string {
	if t.Name == DefaultTemplate {
		return spec.DefaultName
	}
	return t.Name
}

// The parts of an example that Fill replaces.
var (
	goalKey   = lazyregexp.MustCompile(`(?m)^goal: .*\n(  .*\n)*`)
	setupLine = lazyregexp.MustCompile(`(?m)^setup: go mod download\n`)
	agentLine = lazyregexp.MustCompile(`(?m)^agent: claude\n`)
	checkLine = lazyregexp.MustCompile(`(?m)^  - go test \./\.\.\.\n`)
)

// RunsTests reports whether the template has a place for the project's commands.
func (t Template) RunsTests() bool { return checkLine.MatchString(t.text) }

// Values are what a template is filled with. An empty goal or agent leaves the template's.
type Values struct {
	Name            string
	Goal            string
	Agent, AgentRun string
	Setup, Verify   []string
	// Checks are used if Verify is empty.
	Checks []spec.Check
}

// Fill returns the text of a definition, with the template's comments.
func (t Template) Fill(v Values) (string, error) {
	given, err := spec.Inline{Agent: v.Agent, AgentRun: v.AgentRun}.Over(spec.Blank())
	if err != nil {
		return "", err
	}
	setup, verify := nonBlank(v.Setup), items(nonBlank(v.Verify))
	if verify == "" {
		verify = strings.Join(each(v.Checks, func(c spec.Check) string { return "  - " + checkText(c) + "\n" }), "")
	}
	switch {
	case t.RunsTests() && verify == "":
		return "", fmt.Errorf("the template %s needs a check; pass the command that runs your tests, as in --verify \"make test\"", t.Name)
	case !t.RunsTests() && len(setup)+len(verify) > 0:
		return "", fmt.Errorf("the template %s runs none of the project's commands; leave out --verify and --setup", t.Name)
	}

	text := strings.ReplaceAll(t.text, "/loop "+t.Name, "/loop "+v.Name)
	if goal := strings.TrimSpace(v.Goal); goal != "" {
		text = goalKey.ReplaceAllLiteralString(text, "goal: "+scalar(goal)+"\n")
	}
	if a := given.Agent; a.Named() {
		text = agentLine.ReplaceAllLiteralString(text, "agent: "+a.Use+"\n")
	} else if a.Run != "" {
		text = agentLine.ReplaceAllLiteralString(text, "agent:\n  run: "+scalar(a.Run)+"\n")
	}
	text = checkLine.ReplaceAllLiteralString(text, verify)
	if len(setup) == 1 {
		return setupLine.ReplaceAllLiteralString(text, "setup: "+scalar(setup[0])+"\n"), nil
	}
	return setupLine.ReplaceAllLiteralString(text, when(len(setup) > 0, "setup:\n")+items(setup)), nil
}

// Edits lists what a definition's text leaves for a person to fill in, as "LINE: WHAT".
func Edits(text string) []string {
	var edits []string
	for i, line := range strings.Split(text, "\n") {
		if _, what, ok := strings.Cut(line, " # EDIT: "); ok {
			edits = append(edits, fmt.Sprintf("%d: %s", i+1, strings.TrimSpace(what)))
		}
	}
	return edits
}

func nonBlank(commands []string) (kept []string) {
	for _, command := range commands {
		if command = strings.TrimSpace(command); command != "" {
			kept = append(kept, command)
		}
	}
	return kept
}
