package harness

import (
	"path"
	"slices"

	"github.com/looptick/looptick/internal/lazy"
)

// unit is what a command line, script, make rule or npm script does. The walk
// describes units first; adopt then decides, from the check down, which of
// them are harness.
type unit struct {
	path     string // empty unless the unit is a file
	runs     bool   // starts a runner or a test
	refers   bool   // names a test's path
	asserts  bool   // fails when a comparison does
	compares bool   // compares anything, if only to branch
	conduct
	calls    []call
	searches set // what it greps
	opens    set // what it surely takes for files
	reads    []string
	diffs    []string          // what it compares with output
	writes   set               // what it redirects output to
	probes   map[string]bool   // paths that it uses if they exist; true if it then stops
	funcs    []string          // the functions that it defines
	invoked  map[string]bool   // commands by name; true if their result is examined
	marks    map[string]string // rules by path or pattern, which hold if the unit is harness
	tools    set
	dirs     set
	// name and keep belong to a make rule or npm script: keep is called if it gates.
	name    string
	gating  bool
	keep    func()
	adopted bool
}

func newUnit(p string) *unit {
	return &unit{path: p, writes: set{}, opens: set{}, searches: set{}, probes: map[string]bool{}, invoked: map[string]bool{},
		marks: map[string]string{}, tools: set{}, dirs: set{}}
}

// call is one unit starting another.
type call struct {
	*unit
	glob     string // the pattern that led here, if any
	sourced  bool   // it runs in the caller's process
	examined bool   // the caller looks at its output, or expects it to fail
	args     bool
}

func (u *unit) add(c call) {
	u.calls = append(u.calls, c)
	u.runs = u.runs || c.runs || !c.sourced && c.path != "" && testRule(c.path) != ""
}

// drives reports whether u starts a program of the repository.
func (u *unit) drives() bool { return len(u.calls) > 0 }

func (u *unit) captures() bool {
	return slices.ContainsFunc(u.calls, func(c call) bool {
		return c.examined || c.sourced && u.exercises(c.unit)
	})
}

func (u *unit) exercises(library *unit) bool {
	return slices.ContainsFunc(library.funcs, func(f string) bool { return u.invoked[f] })
}

// gates reports whether a make rule or npm script passes judgement, where others build.
func (h *Harness) gates(u *unit) bool {
	return u.runs || u.refers || u.decides() || u.triesLibrary() || u.compares && u.captures() || marked(u.name) || named(u.name+".", driverWords) ||
		slices.ContainsFunc(u.calls, func(c call) bool { return c.path != "" && h.judges(u, c) || c.keep != nil && c.gating })
}

// judges reports whether a file that caller starts is harness.
func (h *Harness) judges(caller *unit, c call) bool {
	switch {
	case testRule(c.path) != "":
		return true
	case !h.base.has(c.path):
		// What the check needs and lacks is the work. What it can do without is a way in.
		_, optional := caller.probes[c.path]
		return (optional || c.glob != "") && !c.examined && (caller.runs || named(c.path, localWords))
	case c.runs:
		return true
	case c.sourced:
		return h.supports(caller, c.unit) || h.sourcesVerdict(caller, c)
	}
	examined := slices.ContainsFunc(caller.calls, func(o call) bool { return o.path == c.path && o.examined })
	fromTest := caller.path != "" && testRule(caller.path) != ""
	driver := named(c.path, driverWords) || path.Base(c.path) == "main.go" && named(path.Dir(c.path), driverWords)
	// A relay has a neutral name, and no opinion of its own.
	relay := caller.path != "" && !fromTest && !named(caller.path, driverWords) && !caller.decides()
	switch {
	case examined && (fromTest || caller.path == "" || caller.compares || caller.acts || len(caller.calls) > 1):
		return !c.args && (c.refers && c.drives() || driver && !fromTest && (c.drives() || c.asserts))
	case fromTest && c.args:
		return false
	case c.closed() && (fromTest || c.args):
		return false
	case c.refers, driver && (!fromTest || c.drives()):
		return true
	case c.closed():
		// It is what is to be mended, unless it ends a chain that has no other test.
		return c.fails && !c.compares && relay && !named(c.path, programWords)
	case named(c.path, programWords) && (stem(c.path) != "main" || fromTest || !h.isShell(c.path) || !c.inert() || c.args):
		return false
	}
	// A script that changes nothing and whose output goes unread is there for its verdict.
	heeded := !caller.decides() || !fromTest && c.inert() && !c.args
	return c.captures() && c.compares || c.decides() && heeded || c.triesLibrary() || relay && c.awaits && c.inert() ||
		named(c.path, vagueWords) && c.drives() && !caller.asserts && !fromTest ||
		heeded && slices.ContainsFunc(c.calls, func(o call) bool {
			return !o.sourced && (o.gating || h.base.has(o.path) && h.judges(c.unit, o)) || h.sourcesVerdict(c.unit, o)
		})
}

// sourcesVerdict reports whether caller leaves its verdict to a shell file that it loads.
func (h *Harness) sourcesVerdict(caller *unit, c call) bool {
	return c.sourced && h.isShell(c.path) && len(c.funcs) == 0 && c.asserts && c.looks && c.inert() && !caller.decides()
}

// supports reports whether a file that caller loads serves the tests, and is not their subject.
func (h *Harness) supports(caller, library *unit) bool {
	if h.assertionHelper(library.path, library.funcs) {
		return true
	}
	if !caller.runs || caller.exercises(library) || !h.isShell(library.path) {
		return false
	}
	if len(library.funcs) == 0 {
		return !caller.asserts
	}
	return slices.ContainsFunc(library.funcs, func(f string) bool {
		_, used := caller.invoked[f]
		return used
	})
}

var bookKeeping = lazy.MustCompile(`\bFAIL|not ok|(?i:fail\w*\s*(=\s*(1|\$\(\()|\+[+=]))`)

// assertionHelper reports whether a file's name or functions say that it exists to assert.
func (h *Harness) assertionHelper(p string, funcs []string) bool {
	helpers, asserts := 0, false
	for _, f := range funcs {
		if w := words(f); len(w) > 0 && (helperFuncs[w[0]] || helperFuncs[w[len(w)-1]]) {
			helpers++
			asserts = asserts || assertWords[w[0]]
		}
	}
	books := helpers > 0 && bookKeeping.MatchString(h.base.text(p))
	return named(p, assertWords) || asserts && books || (asserts || books) && 2*helpers > len(funcs)
}

// adopt records a unit as harness, and then those of its calls that are too.
// In a unit that measures, every script prints the metric.
func (h *Harness) adopt(u *unit, measures bool) {
	if u.adopted {
		return
	}
	u.adopted = true
	if u.keep != nil && (u.gating || measures && (u.drives() || u.looks && u.inert())) {
		u.keep()
	}
	h.note(u)
	workGlobs := set{}
	for _, c := range u.calls {
		switch {
		case c.path == "":
			h.adopt(c.unit, measures)
		case h.judges(u, c), measures && h.gauges(u, c):
			h.mark(c.path, ruleScript)
			if u.path == "" && h.base.has(c.path) && h.entry == "" && !c.sourced && path.Ext(c.path) != ".java" {
				h.entry = c.path
			}
			h.adopt(c.unit, measures && c.forwards())
		default:
			workGlobs[c.glob] = true
			h.work[c.path] = true
			unquestioned := !c.sourced && !c.examined && !measures && u.inert() && !u.times && !u.decides() && testRule(u.path) == ""
			h.builds[c.path] = unquestioned && !c.closed() && h.isShell(c.path)
			h.sourced[c.path] = h.sourced[c.path] || c.sourced
		}
	}
	for _, c := range u.calls {
		if c.glob != "" && !workGlobs[c.glob] {
			h.mark(c.glob, ruleScript)
		}
	}
}

// gauges reports whether a file that a measuring unit starts prints the metric, and is not what is measured.
func (h *Harness) gauges(caller *unit, c call) bool {
	switch {
	case c.sourced, !h.base.has(c.path), c.closed():
		return false
	case caller.path == "":
		return !c.examined || !named(c.path, programWords)
	}
	return !named(c.path, programWords) && c.inert() && (h.isShell(c.path) || c.forwards())
}

// note records the tools, settings and data of a unit that is harness.
func (h *Harness) note(u *unit) {
	for p, rule := range u.marks {
		h.mark(p, rule)
	}
	for tool := range u.tools {
		h.tools[tool] = true
	}
	for dir := range u.dirs {
		h.dirs[dir] = true
	}
	for _, f := range u.funcs {
		h.funcs[f] = true
	}
	for p, stops := range u.probes {
		if stops && u.runs && !h.base.has(p) {
			h.mark(p, ruleConfig)
		}
	}
	for _, p := range u.reads {
		switch {
		case h.onlySubject(u, p):
			h.work[p], h.subjects[p] = true, true
		case !u.writes[p] && h.isFixture(u, p):
			h.mark(p, ruleFixture)
		default:
			h.work[p] = true
		}
	}
}
