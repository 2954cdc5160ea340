package harness

import "slices"

// unit is what a command line, script, make rule or npm script does. The walk
// describes units first; adopt then decides, from the check down, which of
// them are harness.
type unit struct {
	path     string // empty unless the unit is a file
	runs     bool   // starts a runner or a test
	refers   bool   // names a test's path
	asserts  bool   // fails when a comparison does
	compares bool   // compares anything, if only to branch
	effects
	calls    []call
	searches set // what it greps
	opens    set // the arguments that are certainly files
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
	checks   bool // it is given a flag such as --check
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
