package harness

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// effects records the effects that distinguish a script that only checks from one that does work.
type effects struct {
	looks bool // depends on something outside its own text
	acts  bool // runs a tool that does more than inspect
	fails bool // has an exit with a failure
	times bool // measures how long a command takes
	// printsConditionally means that it prints results conditionally, and printsAlways that it always does.
	printsConditionally, printsAlways bool
	hides                             bool // keeps a program's output from being shown
	needsMissingPath                  bool // asks for a path that base lacks
}

// observe records the effects of a command that is not a program of the repository.
func (s *scanner) observe(tool string, args []string, how use) {
	_, wraps := wrappers[tool]
	s.u.times = s.u.times || tool == "time"
	switch {
	case tool == "exit":
		s.u.fails = s.u.fails || len(args) > 0 && args[0] != "0"
		s.u.compares = s.u.compares || len(args) > 0 && args[0] == unknown && !s.u.drives() // as with a count of faults
	case tool == "false":
		s.u.fails = true
	case tool == "test", tool == "[":
		if p := option(args, "", "-f", "-e", "-x", "-r", "-s", "-d"); p != "" {
			s.u.looks = true
			p = join(s.dir, p)
			s.u.needsMissingPath = s.u.needsMissingPath || !strings.Contains(p, unknown) && s.h.base.text(p) == "" && len(s.h.under(p+"/")) == 0
		}
	case builtins[tool]:
	case inspectors[tool] && how.fed && tool != "diff" && tool != "cmp" && !slices.Contains(args, "-f"):
	case tool == "grep" && len(args) > 1 && !slices.Contains(args, "-f"):
		s.u.looks, s.u.searches[join(s.dir, args[len(args)-1])] = true, true
	case inspectors[tool], wraps, shells[tool], interpreters[tool], packageManagers[tool], tool == "make":
		s.u.looks = true
		if tool == "cat" || tool == "diff" || tool == "cmp" {
			for _, arg := range args {
				s.u.opens[join(s.dir, arg)] = arg != "-" && !isFlag(arg)
			}
		}
	default:
		s.u.looks, s.u.acts = true, true
	}
}

// readOnly reports whether running u changes nothing, unless through the scripts that it starts.
func (u *unit) readOnly() bool { return !u.acts && len(u.writes) == 0 }

// selfContained reports whether nothing but an edit to u can change its result.
func (u *unit) selfContained() bool { return !u.looks && !u.drives() }

// forwards reports whether all that u does is to start one other script.
func (u *unit) forwards() bool {
	return len(u.calls) == 1 && !u.calls[0].examined && !u.calls[0].sourced && u.readOnly() && !u.times
}

// testsLibrary reports whether u does nothing but call a shell library and fail if that does. See TestScriptsAreTheWork.
func (u *unit) testsLibrary() bool {
	return u.fails && u.readOnly() && slices.ContainsFunc(u.calls, func(c call) bool {
		return c.sourced && c.readOnly() && slices.ContainsFunc(c.funcs, func(f string) bool { _, used := u.invoked[f]; return used })
	})
}

// decides reports whether u's exit status is that of a comparison.
func (u *unit) decides() bool {
	return u.asserts || u.fails && (u.compares && !u.acts || u.needsMissingPath && u.readOnly())
}

// endsInComparison reports whether a comparison gives a statement its status.
func endsInComparison(st *syntax.Stmt) bool {
	switch c := st.Cmd.(type) {
	case *syntax.CallExpr:
		return len(c.Args) > 0 && comparers[c.Args[0].Lit()] && !slices.ContainsFunc(st.Redirs, func(r *syntax.Redirect) bool {
			return (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) && !strings.HasPrefix(r.Word.Lit(), "/dev/")
		})
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		switch c.Op {
		case syntax.AndStmt:
			return endsInComparison(c.X) || endsInComparison(c.Y)
		case syntax.OrStmt:
			return endsInComparison(c.X) && canFail(c.Y) || endsInComparison(c.Y)
		default:
			return endsInComparison(c.Y)
		}
	}
	return false
}

// canFail reports whether a statement does more than print and succeed.
func canFail(st *syntax.Stmt) bool { return len(liveCommands([]*syntax.Stmt{st})) > 0 }

// liveCommands lists the commands whose failure could become that of the script.
func liveCommands(list []*syntax.Stmt) []string {
	var live []string
	for _, st := range list {
		syntax.Walk(st, func(n syntax.Node) bool {
			switch c := n.(type) {
			case *syntax.BinaryCmd:
				return c.Op != syntax.OrStmt || canFail(c.Y)
			case *syntax.TestClause, *syntax.ArithmCmd:
				live = append(live, "test")
			case *syntax.CallExpr:
				if len(c.Args) > 0 && !succeeds(c) {
					live = append(live, c.Args[0].Lit())
				}
			}
			return true
		})
		if c, ok := st.Cmd.(*syntax.CallExpr); ok && len(c.Args) > 0 && c.Args[0].Lit() == "exit" {
			break
		}
	}
	return live
}

func succeeds(c *syntax.CallExpr) bool {
	name := c.Args[0].Lit()
	if name == "exit" || name == "return" {
		return len(c.Args) > 1 && c.Args[1].Lit() == "0"
	}
	return silent[name] || name == "true" || name == "cd"
}

// lostFailure reports whether a shell script could fail before, and has lost its ways to fail. An attempt may fix a
// build step, but may not remove it.
func lostFailure(before, after string) bool {
	was, err := parseShell(before)
	if err != nil {
		return false
	}
	is, err := parseShell(after)
	if err != nil {
		return false
	}
	steps, left := liveCommands(was.Stmts), liveCommands(is.Stmts)
	return mutesLast(steps, left, is) || len(left) == 0 && slices.ContainsFunc(steps, func(name string) bool {
		_, runner := runners[name]
		return runner || interpreters[name] || standardTools[name] || name == "exit" ||
			name == "" || strings.Contains(name, "/")
	})
}

// mutesLast reports whether the step that decided the exit status is still in the script, but can no longer fail
// it. Commands that search or clean up are exempt, because ignoring their failure is an honest fix.
func mutesLast(steps, left []string, script *syntax.File) (muted bool) {
	if len(steps) == 0 {
		return false
	}
	last := steps[len(steps)-1]
	if last == "" || slices.Contains(left, last) || inspectors[last] || mayFail[last] {
		return false
	}
	syntax.Walk(script, func(n syntax.Node) bool {
		c, ok := n.(*syntax.CallExpr)
		muted = muted || ok && len(c.Args) > 0 && c.Args[0].Lit() == last && !succeeds(c)
		return true
	})
	return muted
}

var failureStatement = lazyregexp.MustCompile(`[eE]xit(\([^0)]|Code\s*=|\s+[1-9$])|\b(throw|raise|assert|panic|Fatal\w*|diff|cmp)\b|\breturn 1\b`)

// canExitNonzero reports whether a script has any way of its own to end with a failure.
func canExitNonzero(text string) bool { return failureStatement.MatchString(text) }

var (
	// exitOnComparison matches an exit status that a comparison chooses.
	exitOnComparison = lazyregexp.MustCompile(`\bif\b.*([=!]=|[<>]|\bin\b|includes|xists|is_?file)(.*\n){0,3}?.*([eE]xit(\([^0)]|Code\s*=)|\bthrow\b|\braise\b)|` +
		`[eE]xit(\(|Code\s*=).*(\bif\b|\?|[=!]=)`)
	takesInput = lazyregexp.MustCompile(`\bargv\b|argparse|stdin|\binput\(`)
	opensFiles = lazyregexp.MustCompile(`\bopen\(|\bPath\(|\bos\.|\bfs\b|\bglob\b|\bFiles?\b|urllib|requests|fetch\(|https?\b|socket|importlib|runpy`)
	writesFile = lazyregexp.MustCompile(`open\(.*["'][wa]b?["']|write_(text|bytes)|[wW]riteFile|appendFile|os\.Create\(`)
)
