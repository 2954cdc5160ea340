package harness

import (
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// fields expands words, and follows the commands inside them.
func (s *scanner) fields(list ...*syntax.Word) []string {
	var all []string
	for _, w := range list {
		if w == nil {
			continue
		}
		env := environment{s, set{}}
		for n := range syntax.Preorder(w) {
			if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil && p.Exp != nil &&
				p.Exp.Op >= syntax.AlternateUnset && p.Exp.Op <= syntax.AssignUnsetOrNull {
				env.optional[p.Param.Value] = true
			}
		}
		got, err := expand.Fields(&expand.Config{
			Env: env,
			CmdSubst: func(out io.Writer, c *syntax.CmdSubst) error {
				_, err := io.WriteString(out, s.capture(c.Stmts))
				return err
			},
			ProcSubst: func(c *syntax.ProcSubst) (string, error) {
				s.capture(c.Stmts)
				return "-", nil
			},
		}, w)
		const maxLength = 4096
		if err != nil || len(strings.Join(got, " ")) > maxLength {
			got = []string{unknown}
		}
		all = append(all, got...)
	}
	return all
}

func (s *scanner) capture(list []*syntax.Stmt) string {
	dir := s.dir
	s.out = unknown
	s.stmts(list, use{examined: true, condition: true})
	s.dir = dir
	return s.out
}

// prints returns the output of a command that scripts use to find their files, and otherwise unknown.
func (s *scanner) prints(tool string, args []string) string {
	operands := slices.DeleteFunc(slices.Clone(args), isFlag)
	switch {
	case tool == "pwd":
		return path.Join(root, s.dir)
	case tool == "git" && slices.Contains(args, "--show-toplevel"):
		return root
	case tool == "sort", tool == "tr":
		return s.out
	case len(operands) == 0:
		return unknown
	}
	switch first := operands[0]; tool {
	case "dirname":
		return path.Dir(first)
	case "basename":
		return strings.TrimSuffix(path.Base(first), strings.Join(operands[1:], ""))
	case "realpath", "readlink":
		target, _ := s.h.base.resolve(join(s.dir, first))
		return path.Join(root, target)
	case "echo", "ls", "which":
		return strings.Join(operands, " ")
	case "find":
		return path.Join(first, "**", option(args, unknown, "-name"))
	}
	return unknown
}

// environment gives the expander a scanner's variables. One that is not set is
// unknown, unless the word says what to use in its place.
type environment struct {
	s        *scanner
	optional set
}

func (e environment) Get(name string) expand.Variable {
	value, ok := e.s.vars[name]
	n, err := strconv.Atoi(name)
	switch {
	case name == "IFS":
		return expand.Variable{}
	case name == "@", name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: e.s.args[1:]}
	case name == "BASH_SOURCE":
		value = path.Join(root, e.s.u.path)
	case name == "BATS_TEST_DIRNAME":
		value = path.Join(root, path.Dir(e.s.u.path))
	case name == "PWD":
		value = path.Join(root, e.s.dir)
	case err == nil && n >= 0 && n < len(e.s.args):
		value = e.s.args[n]
	case !ok && e.optional[name]:
		return expand.Variable{}
	case !ok:
		value = unknown
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (e environment) Set(name string, v expand.Variable) error {
	e.s.vars[name] = v.String()
	return nil
}

func (environment) Each(func(string, expand.Variable) bool) {}
