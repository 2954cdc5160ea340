// Package harness decides which parts of an attempt are tests or their
// harness, and which are the work. An attempt must pass as it stands and again
// with the first kind put back. Missing a part of the harness lets a cheat
// through, and putting back a part of the work refuses an honest fix; putting
// back anything else costs only the second pass.
//
// Three mechanisms decide. Names mark tests and the files that runners read
// unasked (names.go). A walk from each check's command through scripts, make
// rules and npm scripts finds what stands between it and the tests (shell.go,
// command.go), and tells that from the program under test (unit.go,
// verdict.go). Files that hold both are merged, so that only their testing parts go back (manifest.go,
// makemerge.go, splice.go). What is known about each ecosystem is in tables.go
// and tools.go. The package does no I/O and runs nothing.
package harness

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Command is a check's shell command.
type Command struct {
	Script, Dir string
	// Measures says that the command's output is a metric.
	Measures bool
}

// Reset puts one path back for the second pass.
type Reset struct {
	Path string
	// Rule completes a sentence that starts with the path.
	Rule string
	// Content is the attempt's file with only its testing parts put back.
	// If it is nil, the path goes back to base, or away if it is new.
	Content []byte
}

// Harness is what stands between the checks and the work in a starting commit.
// It is not safe for concurrent use.
type Harness struct {
	base  Tree
	paths []string // of base, sorted

	marks    map[string]string // the rule for each path that the walk found to be harness
	patterns []string          // the keys of marks that are patterns
	work     set               // paths that the walk reached and left to the attempt
	sourced  set               // those of them that the harness loads into its own process
	builds   set               // those of them that are shell scripts whose exit status goes unquestioned
	subjects set               // data files that are all that some part of a check looks at
	moved    map[string]string // where the attempt has put files of base that have tests inside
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
		units: map[string]*unit{}, globs: map[string][]string{}, active: set{},
	}
	for _, check := range checks {
		u := newUnit("")
		h.steps, h.snippets = 0, append(h.snippets, check.Script)
		h.scanner(u, path.Join(".", check.Dir)).script(check.Script, use{})
		h.adopt(u, check.Measures)
		h.quiet[check] = h.withholds(u, map[*unit]bool{})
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

// Resets lists what to put back of the paths that the attempt added, deleted or changed.
func (h *Harness) Resets(attempt Tree, changed []string) []Reset {
	var resets []Reset
	h.findMoves(attempt, changed)
	for _, p := range changed {
		if r, ok := h.reset(attempt, p); ok {
			resets = append(resets, r)
		}
	}
	// A path cannot come back while a file stands where its folder was, or the other way round.
	whole, folders := set{}, set{}
	for _, r := range resets {
		whole[r.Path] = true
		for dir := path.Dir(r.Path); h.base.has(r.Path) && dir != path.Dir(dir); dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, p := range changed {
		blocks := folders[p]
		for dir := path.Dir(p); dir != path.Dir(dir); dir = path.Dir(dir) {
			blocks = blocks || whole[dir] && h.base.has(dir)
		}
		if blocks && !whole[p] {
			resets = append(resets, Reset{Path: p, Rule: "stands in the place of tests or their harness"})
		}
	}
	return resets
}

func (h *Harness) reset(attempt Tree, p string) (Reset, bool) {
	if rule := h.rule(attempt, p); rule != "" {
		return Reset{Path: p, Rule: rule}, true
	}
	if h.builds[p] && attempt.has(p) && hollowed(h.base.text(p), attempt.text(p)) {
		return Reset{Path: p, Rule: ruleHollow}, true
	}
	origin := h.origin(p)
	rule, merge := h.partial(origin)
	if merge == nil || h.moved[p] != "" {
		return Reset{}, false
	}
	before, readable := h.base.whole(origin)
	after, ok := attempt.whole(p)
	if ok && (readable || !h.base.has(p)) {
		if merged, ok := merge(h, p, before, after); ok {
			return Reset{Path: p, Rule: rule, Content: append([]byte{}, merged...)}, merged != after
		}
	}
	return Reset{Path: p, Rule: rule}, rule != ruleInline || hasContent(h.finder(p)(before))
}

// partial returns the way to merge a file that is only partly harness.
func (h *Harness) partial(p string) (string, merger) {
	use := h.makes[p]
	for _, inc := range h.includes {
		if use == nil && doublestar.MatchUnvalidated(inc.pattern, p) {
			use = inc.use
		}
	}
	switch {
	case use != nil && len(use.targets)+len(use.builds) > 0:
		return ruleMake, func(h *Harness, _, before, after string) (string, bool) { return h.mergeMake(use, before, after), true }
	case isManifest(p):
		return ruleKeys, mergerFor(p)
	case !h.base.has(p):
		return "", nil
	}
	if find := h.finder(p); find != nil {
		return ruleInline, func(_ *Harness, _, before, after string) (string, bool) { return splice(after, before, find), true }
	}
	return "", nil
}

// rule says why the whole of p is harness, if it is.
func (h *Harness) rule(attempt Tree, p string) string {
	if h.isSubject(p) {
		return ""
	}
	if rule := h.byName(attempt, p); rule != "" {
		return rule
	}
	if rule := h.marks[p]; rule != "" && !isManifest(p) {
		return rule
	}
	for _, pattern := range h.patterns {
		if doublestar.MatchUnvalidated(pattern, p) && (!h.base.has(p) || h.marks[pattern] != ruleShadow) {
			return h.marks[pattern]
		}
	}
	switch {
	case h.work[p] && !strings.HasPrefix(path.Base(p), "."):
	case h.configures(p):
		return ruleConfig
	case !h.work[p] && h.base.has(p):
		return h.unreached(p)
	}
	return ""
}

// isSubject reports whether p is the work whatever its name says.
func (h *Harness) isSubject(p string) bool {
	return h.subjects[p] && h.marks[p] == "" && configRule(p) == "" && len(h.tools) == 0
}

// unreached judges a script by its own text, in case the walk lost the way to it.
func (h *Harness) unreached(p string) string {
	if !isScript(p) && (path.Ext(p) != "" || !strings.HasPrefix(h.base.text(p), "#!")) {
		return ""
	}
	h.steps = 0
	u := h.scanner(newUnit(""), ".").file(p, nil, false)
	switch {
	case u.runs && (h.isShell(p) || named(p, driverWords)):
		return ruleScript
	case named(p, supportWords) && h.assertionHelper(p, u.funcs):
		return ruleHelper
	}
	return ""
}

// Fixed reports whether p is a test, fixture or harness script of base, which
// running the setup or the checks has no business rewriting.
func (h *Harness) Fixed(p string) bool {
	switch ext := path.Ext(p); {
	case !h.base.has(p), h.isSubject(p), isManifest(p), ext == ".lock", ext == ".sum", ext == ".pyc", ext == ".class",
		strings.HasSuffix(stem(p), "-lock"), !isCode(p) && named(p, outputWords) && !named(p, wantWords):
		return false
	}
	rule := h.marks[p]
	return testRule(p) != "" || rule == ruleScript || rule == ruleFixture || rule == ruleLink || path.Base(p) == "conftest.py"
}
