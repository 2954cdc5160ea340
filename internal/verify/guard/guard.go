// Package guard decides which paths an attempt's diff may touch. It also makes two commits from an attempt: one
// with the starting commit's tests restored, and one without the files that the agent may not see.
package guard

import (
	"context"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/sys/workflow"
	"github.com/looptick/looptick/internal/verify/harness"
)

// maxNamed is the most paths that feedback lists.
const maxNamed = 20

// A Guard checks attempts against one definition and one starting commit.
type Guard struct {
	repo    *git.Repo
	def     spec.Definition
	secrets secret.Set
	base    string
	entries map[string]git.Entry // of base
	harness *harness.Harness
	// unread is the first error from reading a file. Without it, an unreadable file would look empty.
	unread error
}

// New finds the tests and the harness in the starting commit.
func New(ctx context.Context, repo *git.Repo, def spec.Definition, base string, secrets secret.Set) (*Guard, error) {
	entries, err := repo.List(ctx, base)
	if err != nil {
		return nil, err
	}
	g := &Guard{repo: repo, def: def, secrets: secrets, base: base, entries: entries}
	tree := g.tree(entries)
	var commands []harness.Command
	for _, c := range def.Checks(spec.KindRun) {
		commands = append(commands, commandOf(c))
	}
	for _, c := range def.Checks(spec.KindCI) {
		commands = append(commands, stepsOf(tree.Read(path.Join(workflow.Dir, c.CI)))...)
	}
	g.harness = harness.Find(tree, commands, def.Setup)
	if g.unread != nil {
		return nil, g.unread
	}
	return g, nil
}

// IsFor reports whether the guard was made for this definition and starting commit.
func (g *Guard) IsFor(def spec.Definition, base string) bool {
	return g.base == base && reflect.DeepEqual(g.def, def)
}

// read returns the start of a file. The harness package takes no errors, so read stores one in g.unread, which the
// caller must check after using the harness.
func (g *Guard) read(file string, e git.Entry) []byte {
	data, err := g.repo.ReadBlob(e.SHA, harness.MaxRead+1)
	if err != nil && g.unread == nil {
		g.unread = fmt.Errorf("the guard cannot read %s: %w; see `git fsck`", file, err)
	}
	return data
}

var modes = map[string]harness.Mode{git.ModeExecutable: harness.Executable, git.ModeLink: harness.Link, git.ModeSubmodule: harness.Submodule}

func (g *Guard) reader(entries map[string]git.Entry) func(string) []byte {
	return func(file string) []byte {
		if !entries[file].IsBlob() {
			return nil
		}
		return g.read(file, entries[file])
	}
}

func (g *Guard) tree(entries map[string]git.Entry) harness.Tree {
	t := harness.Tree{Files: make(map[string]harness.Mode, len(entries)), Read: g.reader(entries)}
	for file, e := range entries {
		t.Files[file] = modes[e.Mode]
	}
	return t
}

func (g *Guard) breach(file, rule string) verdict.Breach {
	return verdict.Breach{Path: output.Cut(g.secrets.Redact(file), 200), Rule: rule}
}

// Sets reports whether a check's command, a makefile or a script of the harness
// sets a variable in a way that drops the value it was given.
func (g *Guard) Sets(variable string) bool {
	name := regexp.QuoteMeta(variable)
	assigns, keeps := regexp.MustCompile(`\b`+name+`\s*:*=.*`), regexp.MustCompile(`\$[{(]?`+name)
	sets := func(text string) bool {
		return slices.ContainsFunc(assigns.FindAllString(text, -1), func(line string) bool { return !keeps.MatchString(line) })
	}
	for file, e := range g.entries {
		makefile := strings.HasSuffix(strings.ToLower(file), "makefile") || path.Ext(file) == ".mk"
		if e.IsBlob() && (makefile || path.Ext(file) != ".go" && g.harness.Fixed(file)) {
			if sets(string(g.read(file, e))) {
				return true
			}
		}
	}
	return slices.ContainsFunc(g.def.Verify, func(c spec.Check) bool { return sets(c.Run) })
}

// Quiet reports whether a check's own scripts may show its tests only when they fail.
func (g *Guard) Quiet(c spec.Check) bool { return g.harness.Quiet(commandOf(c)) }

func commandOf(c spec.Check) harness.Command {
	return harness.Command{Script: c.Run, Dir: c.Dir, Measures: c.Metric != nil}
}

// stepsOf returns the commands that a workflow file runs.
func stepsOf(file []byte) (commands []harness.Command) {
	for _, c := range workflow.Commands(file) {
		commands = append(commands, harness.Command{Script: c.Script, Dir: c.Dir})
	}
	return commands
}
