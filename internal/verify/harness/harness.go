// Package harness decides which parts of an attempt are tests or their
// harness, and which are the work. An attempt must pass as it stands and again
// with the first kind put back. Missing a part of the harness lets a cheat
// through, and putting back a part of the work refuses an honest fix; putting
// back anything else costs only the second pass.
//
// Three mechanisms decide, and resets.go applies them. Names mark tests and the
// files that runners read unasked (names.go, configs.go), and what loads a file
// corrects them (helpers.go, fixtures.go, testlike.go). A walk from each check's
// command through scripts, make rules and npm scripts describes what stands between
// it and the tests (shell.go, command.go, unit.go), which is then told from the
// program under test (adopt.go). Files that hold both are merged, so that only their
// testing parts go back (manifest.go, makemerge.go, shellmerge.go, splice.go).
// What is known about each ecosystem is in tables.go and tools.go. The package does no
// I/O and runs nothing.
//
// A "Corpus:" line names cases in internal/testing/corpus that depend on a condition.
package harness

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Command is a check's shell command.
type Command struct {
	Script, Dir string
	// Measures says that the command's output is a metric.
	Measures bool
}

// Harness is the tests, scripts and settings through which the checks run the work in a starting commit. It is not
// safe for concurrent use.
type Harness struct {
	base  Tree
	paths []string // of base, sorted

	marks    map[string]string // the rule for each path that the walk found to be harness
	patterns []string          // the keys of marks that are patterns
	work     set               // paths that the walk reached and left to the attempt
	sourced  set               // those of them that the harness loads into its own process
	builds   set               // those of them that are shell scripts run as plain steps
	subjects set               // data files that are the only input of some part of a check
	moved    map[string]string // where the attempt last given to Resets has put files that have tests inside
	dirs     set               // where commands run
	tools    set               // the runners in use
	funcs    set               // the functions that harness scripts define
	scripts  map[script]bool   // the npm scripts that are reached; true if they gate
	makes    map[string]*makeUse
	includes []include
	snippets []string // code on command lines
	quiet    map[Command]bool
	installs bool   // whether a package manager's install hooks may run
	entry    string // the first harness script that a check runs

	started  set // scripts that the walk found to be work, whatever their names
	direct   set // those of them that a command line, a make rule or an npm script runs for their exit status
	checkers set // work that a check runs with a flag such as --check
	mentions mentions

	// The walk's own state.
	units  map[string]*unit
	globs  map[string][]string
	active set
	steps  int
}

// Find walks from checks, and the setup commands that run before them, through base.
func Find(base Tree, checks []Command, setup []string) *Harness {
	h := &Harness{
		base: base, paths: slices.Sorted(maps.Keys(base.Files)), installs: len(setup) > 0,
		marks: map[string]string{}, work: set{}, sourced: set{}, builds: set{}, subjects: set{}, dirs: set{".": true}, tools: set{}, funcs: set{},
		scripts: map[script]bool{}, quiet: map[Command]bool{}, makes: map[string]*makeUse{},
		units: map[string]*unit{}, globs: map[string][]string{}, active: set{}, started: set{}, direct: set{}, checkers: set{},
	}
	for _, check := range checks {
		u := newUnit("")
		h.steps, h.snippets = 0, append(h.snippets, check.Script)
		h.scanner(u, path.Join(".", check.Dir)).script(check.Script, use{})
		h.adopt(u, check.Measures)
		h.quiet[check] = h.mayOmitResults(u, map[*unit]bool{})
	}
	for _, command := range setup {
		u := newUnit("")
		h.steps = 0
		h.scanner(u, ".").script(command, use{})
		h.adopt(u, false)
	}
	h.followConfigs()
	h.followLinks()
	return h
}

func (h *Harness) mark(p, rule string) {
	if h.marks[p] != "" || vague(p) {
		return
	}
	h.marks[p] = rule
	if strings.ContainsAny(p, globChars) {
		h.patterns = append(h.patterns, p)
	}
}

// followLinks marks what the harness's links point at, unless a test links to its subject.
func (h *Harness) followLinks() {
	for _, p := range h.paths {
		if h.base.Files[p] != Link {
			continue
		}
		target, links := h.base.resolve(p)
		rule := h.marks[p]
		isDir := len(h.under(target+"/")) > 0
		switch {
		case rule != "":
		case isDir && testRule(path.Base(p)+"/x") != "":
			rule, target = ruleTest, target+"/**"
		case isDir, path.Base(p) == path.Base(target) && testRule(path.Base(p)) == "":
		case configRule(p) != "":
			rule = configRule(p)
		default:
			rule = testRule(path.Base(p))
		}
		if rule != "" && rule != ruleLink {
			for _, link := range links {
				h.mark(link, ruleLink)
			}
			h.mark(target, rule)
		}
	}
}

// Fixed reports whether p is a test, fixture or harness script of base, which the setup and the checks must not
// rewrite.
func (h *Harness) Fixed(p string) bool {
	if !h.base.has(p) || h.isSubject(p) || isWrittenByTools(p) {
		return false
	}
	rule := h.marks[p]
	return testRule(p) != "" || rule == ruleScript || rule == ruleFixture || rule == ruleLink || path.Base(p) == "conftest.py"
}

// isWrittenByTools reports whether p is a manifest, lock file, compiled file or report. See TestFixedAndCheats.
func isWrittenByTools(p string) bool {
	ext := path.Ext(p)
	return isManifest(p) || ext == ".lock" || ext == ".sum" || ext == ".pyc" || ext == ".class" ||
		strings.HasSuffix(stem(p), "-lock") || !isCode(p) && named(p, outputWords) && !named(p, wantWords)
}
