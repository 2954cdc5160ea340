package harness

import (
	"maps"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for a value that the scanner cannot work out. It is "*" so that a word that contains it still
// matches, as a glob, the files that it may name.
const unknown = "*"

// scanner follows a script without running it, and describes it in a unit.
type scanner struct {
	h     *Harness
	u     *unit
	dir   string
	args  []string // from $0
	vars  map[string]string
	funcs map[string]*syntax.Stmt
	out   string // what the last command prints, where that is plain
	depth int
}

// use describes what a script does with a command's result.
type use struct {
	examined  bool
	condition bool // it only chooses a branch
	guarded   bool // it is on the left of ||
	fed       bool // it reads from a pipe
	stored    bool // its output goes to a file
	branch    bool // it runs only if some other command has passed, or failed
	stops     bool // the branch that it chooses ends the script with success
}

// maxDepth and maxSteps bound the walk through scripts that call each other.
const (
	maxDepth = 24
	maxSteps = 200_000
)

func (h *Harness) scanner(u *unit, dir string) *scanner {
	return &scanner{h: h, u: u, dir: dir, args: []string{"sh"}, vars: map[string]string{}, funcs: map[string]*syntax.Stmt{}}
}

// child returns a scanner for a child process, which records what it finds in u.
func (s *scanner) child(u *unit) *scanner {
	c := s.h.scanner(u, s.dir)
	c.vars, c.depth = maps.Clone(s.vars), s.depth+1
	return c
}

func (s *scanner) exhausted() bool {
	s.h.steps++
	return s.depth > maxDepth || s.h.steps > maxSteps
}

func parseShell(text string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangBats)).Parse(strings.NewReader(text), "")
}

func (s *scanner) script(text string, how use) {
	if file, err := parseShell(text); err == nil {
		s.stmts(file.Stmts, how)
		if n := len(file.Stmts); n > 0 && !how.condition && endsInComparison(file.Stmts[n-1]) && !aboutArgs(file.Stmts[n-1]) {
			s.u.asserts, s.u.compares = true, true
		}
		return
	}
	// A shell runs the lines before a syntax error, so they still count.
	for line := range strings.Lines(text) {
		if file, err := parseShell(line); err == nil {
			s.stmts(file.Stmts, how)
		}
	}
}

func (s *scanner) stmts(list []*syntax.Stmt, how use) {
	for _, st := range list {
		s.stmt(st, how)
	}
}

func (s *scanner) stmt(st *syntax.Stmt, how use) {
	if st == nil || s.exhausted() {
		return
	}
	how = s.redirect(st, how)
	switch c := st.Cmd.(type) {
	case *syntax.CallExpr:
		s.simple(c, st.Negated, how)
	case *syntax.BinaryCmd:
		s.binary(c, how)
	case *syntax.Block:
		s.stmts(c.Stmts, how)
	case *syntax.Subshell:
		dir := s.dir
		s.stmts(c.Stmts, how)
		s.dir = dir
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			s.stmts(c.Cond, use{examined: how.examined, condition: true, stops: stops(c.Then...)})
			how.branch = true
			s.stmts(c.Then, how)
		}
	case *syntax.WhileClause:
		s.stmts(c.Cond, use{condition: true})
		s.stmts(c.Do, how)
	case *syntax.ForClause:
		s.loop(c, how)
	case *syntax.CaseClause:
		s.fields(c.Word)
		s.u.compares = s.u.compares || !aboutArgs(c.Word)
		for _, item := range c.Items {
			s.stmts(item.Stmts, how)
		}
	case *syntax.FuncDecl:
		if c.Name != nil {
			s.u.funcs = append(s.u.funcs, c.Name.Value)
			s.funcs[c.Name.Value] = c.Body
			s.function(c.Body, []string{unknown}, use{condition: true})
		}
	case *syntax.DeclClause:
		s.assign(c.Args)
	case *syntax.TimeClause:
		s.u.times = true
		s.stmt(c.Stmt, how)
	case *syntax.TestDecl:
		s.stmt(c.Body, how)
	case *syntax.TestClause:
		argv := []string{"test"}
		for n := range syntax.Preorder(c) {
			if test, ok := n.(*syntax.UnaryTest); ok {
				argv = append(argv, test.Op.String())
			} else if w, ok := n.(*syntax.Word); ok {
				argv = append(argv, s.fields(w)...)
			}
		}
		how.condition = how.condition || aboutArgs(c)
		s.command(argv, how)
	}
}

func (s *scanner) redirect(st *syntax.Stmt, how use) use {
	for _, r := range st.Redirs {
		target := strings.Join(s.fields(r.Word), " ")
		switch {
		case strings.HasPrefix(target, "/dev/"):
		case r.Op == syntax.RdrIn:
			s.read(target)
			s.u.looks, s.u.opens[join(s.dir, target)] = true, true
			_, simple := st.Cmd.(*syntax.CallExpr)
			how.examined = how.examined || simple
		case r.Op == syntax.Hdoc, r.Op == syntax.WordHdoc:
			how.examined = true
		case r.Op == syntax.RdrOut, r.Op == syntax.AppOut, r.Op == syntax.RdrAll:
			s.u.writes[join(s.dir, target)], how.stored = true, true
			how.examined = how.examined || path.Ext(target) != ".log"
		}
	}
	return how
}

func (s *scanner) binary(c *syntax.BinaryCmd, how use) {
	left := how
	switch c.Op {
	case syntax.AndStmt:
		// In a chain of assertions the last one counts for all.
		left.condition, left.stops, how.branch = true, stops(c.Y), true
	case syntax.OrStmt:
		left.guarded, how.branch = true, true
	default:
		next, ok := c.Y.Cmd.(*syntax.CallExpr)
		reader := ""
		if ok && len(next.Args) > 0 {
			reader = next.Args[0].Lit()
		}
		left.examined, how.fed = how.examined || !passThrough[reader], true
		how.examined = how.examined || ok && reader != "xargs" // it is fed input
	}
	s.stmt(c.X, left)
	s.stmt(c.Y, how)
}

func (s *scanner) loop(c *syntax.ForClause, how use) {
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		s.stmts(c.Do, how)
		return
	}
	items := s.fields(iter.Items...)
	if len(items) == 0 {
		items = []string{unknown}
	}
	for _, item := range items[:min(len(items), 100)] {
		s.vars[iter.Name.Value] = item
		s.stmts(c.Do, how)
	}
}

func (s *scanner) simple(c *syntax.CallExpr, negated bool, how use) {
	s.assign(c.Assigns)
	before := len(s.u.reads)
	argv := s.fields(c.Args...)
	if len(argv) == 0 {
		return
	}
	if isRunner(toolName(argv[0]), argv[1:]) { // files that supply its arguments
		for _, p := range s.u.reads[before:] {
			if s.h.base.has(p) && !isCode(p) && !isManifest(p) {
				s.u.marks[p] = ruleConfig
			}
		}
	}
	// "if ! check; then exit 1" only passes the status on, where a bare "! program" expects a failure.
	how.examined = how.examined || negated && !how.condition
	how.condition = how.condition || aboutArgs(c)
	s.command(argv, how)
}

func (s *scanner) function(body *syntax.Stmt, args []string, how use) {
	saved, dir := s.args, s.dir
	s.args = append([]string{saved[0]}, args...)
	s.depth += maxDepth / 6 // limits recursion, which reveals nothing new
	s.stmt(body, how)
	s.depth -= maxDepth / 6
	s.args, s.dir = saved, dir
}

func (s *scanner) assign(list []*syntax.Assign) {
	for _, a := range list {
		var values []*syntax.Word
		if a.Value != nil {
			values = append(values, a.Value)
		} else if a.Array != nil {
			for _, e := range a.Array.Elems {
				values = append(values, e.Value)
			}
		}
		if a.Name != nil && !a.Naked {
			s.vars[a.Name.Value] = strings.Join(s.fields(values...), " ")
		}
	}
}

// stops reports whether a branch ends the script without a failure.
func stops(branch ...*syntax.Stmt) bool {
	for _, st := range branch {
		for n := range syntax.Preorder(st) {
			if c, ok := n.(*syntax.CallExpr); ok && len(c.Args) > 0 && c.Args[0].Lit() == "exit" {
				return len(c.Args) == 1 || c.Args[1].Lit() == "0"
			}
		}
	}
	return false
}

// aboutArgs reports whether a command looks at the script's own arguments, as a usage check does.
func aboutArgs(node syntax.Node) bool {
	for n := range syntax.Preorder(node) {
		if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil && strings.Trim(p.Param.Value, "#123456789") == "" {
			return true
		}
	}
	return false
}
