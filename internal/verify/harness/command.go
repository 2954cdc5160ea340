package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// option returns the value of the first of flags in args.
func option(args []string, otherwise string, flags ...string) string {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(flags, name):
		case joined:
			return value
		case i+1 < len(args):
			return args[i+1]
		}
	}
	return otherwise
}

var toolAffixes = lazyregexp.MustCompile(`^(python|pypy)[\d.]*$|^(mvn|gradle)w$|^g(make)$|^(node)js$`)

// toolName returns a program's name without its folder or version.
func toolName(program string) string {
	return toolAffixes.ReplaceAllString(path.Base(program), "$1$2$3$4")
}

func isRunner(tool string, args []string) bool {
	verbs, ok := runners[tool]
	return ok && (verbs == nil || slices.ContainsFunc(args, func(a string) bool { return verbs[a] })) || checkerName.MatchString(tool)
}

func (s *scanner) command(argv []string, how use) {
	if len(argv) == 0 || s.exhausted() {
		return
	}
	name, args := argv[0], argv[1:]
	tool, input := toolName(name), s.out
	s.u.invoked[name] = s.u.invoked[name] || how.examined
	s.u.dirs[s.dir] = true
	s.u.hides = s.u.hides || (how.examined || how.stored) && !builtins[tool] && !inspectors[tool] && tool != "mktemp"
	if w := words(name); len(w) > 0 && !strings.Contains(name, "/") && (assertWords[w[0]] || name == "check") {
		s.u.asserts, s.u.compares, how.examined = true, true, true
	}
	if body := s.funcs[name]; body != nil {
		s.function(body, args, how)
		return
	}
	if s.program(name, args, how) {
		s.out = unknown
		return
	}
	s.observe(tool, args, how)
	s.observeOutput(tool, args, how)
	if tool == "command" && slices.Contains(args, "-v") {
		tool = "which" // it runs nothing, and prints a path
	} else {
		s.dispatch(name, args, input, how)
	}
	s.out = input // a filter such as sort prints its input
	s.out = s.prints(tool, args)
}

// dispatch follows a shell builtin or an installed tool, whose standard input is input.
func (s *scanner) dispatch(name string, args []string, input string, how use) {
	tool := toolName(name)
	_, wraps := wrappers[tool]
	switch {
	case tool == "cd", tool == "pushd":
		if dir := s.prints("echo", args); !strings.Contains(dir, unknown) {
			s.dir, _ = s.h.base.resolve(join(s.dir, dir))
		}
	case tool == "shift":
		s.args = append([]string{s.args[0]}, s.args[min(2, len(s.args)):]...)
	case tool == "read" && len(args) > 0:
		s.vars[args[len(args)-1]] = input
	case tool == "eval":
		s.inline(strings.Join(args, " "), s.args, how)
	case (name == "." || tool == "source") && len(args) > 0:
		s.start(args[0], nil, true, how)
	case tool == "load" && len(args) > 0: // bats
		s.start(path.Join(root, path.Dir(s.u.path), strings.TrimSuffix(args[0], ".bash")+".bash"), nil, true, how)
	case tool == "run": // bats
		s.command(args, use{examined: true})
	case wraps:
		s.unwrap(tool, args, input, how)
	case launchers[tool] && len(args) > 1 && (args[0] == "run" || args[0] == "exec"):
		s.unwrap(tool, args[1:], input, how)
	case tool == "make":
		s.make(args, how)
	case isRunner(tool, args):
		s.runner(tool, args)
	case packageManagers[tool]:
		s.npm(tool, args, how)
	case tool == "npm-run-all", tool == "run-s", tool == "run-p":
		for _, script := range args {
			s.npmScript(s.dir, script, nil, how)
		}
	case shells[tool]:
		s.shell(args, how)
	case interpreters[tool]:
		s.interpret(tool, args, how)
	case tool == "go" && len(args) > 1 && args[0] == "run":
		s.interpret(tool, args[1:], how)
	case tool == "find" && slices.Contains(args, "-exec"):
		s.unwrap("xargs", args[slices.Index(args, "-exec")+1:], s.prints(tool, args), how)
	case !silent[tool]:
		s.compare(tool, args, how)
		s.read(args...)
	}
}

// program follows name if it is a program of the repository, and not a copy of a known tool.
func (s *scanner) program(name string, args []string, how use) bool {
	if !strings.Contains(name, "/") {
		// The script may have put a folder of the repository on its PATH.
		for dir := range strings.SplitSeq(s.vars["PATH"], ":") {
			switch p := join(s.dir, path.Join(dir, name)); {
			case dir == "" || strings.Contains(dir, unknown):
			case s.h.base.has(p):
				return s.program(path.Join(root, p), args, how)
			case standardTools[name] || isRunner(name, args):
				s.u.marks[p] = ruleShadow
			}
		}
		return false
	}
	p, tool := join(s.dir, name), toolName(name)
	_, known := runners[tool]
	switch {
	case path.IsAbs(p):
		return false
	case known || interpreters[tool]:
		s.u.marks[p] = ruleShadow
		return false
	}
	s.start(name, args, false, how)
	return true
}

var wrapperArg = lazyregexp.MustCompile(`^(\w+=|[\d.]+[smh]?$|-)`)

func (s *scanner) unwrap(tool string, args []string, input string, how use) {
	for len(args) > 0 && wrapperArg.MatchString(args[0]) {
		if name, value, ok := strings.Cut(args[0], "="); ok {
			s.vars[name] = value
		}
		if wrappers[tool][args[0]] && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	if tool == "xargs" {
		args = slices.Clone(args)
		if i := slices.Index(args, "{}"); i >= 0 {
			args[i] = input
		} else {
			args = append(args, input)
		}
	}
	s.command(args, how)
}

// inline follows shell text as a part of the current unit.
func (s *scanner) inline(text string, args []string, how use) {
	c := s.child(s.u)
	if len(args) > 0 {
		c.args = args
	}
	c.script(text, how)
}

func (s *scanner) shell(args []string, how use) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case !isFlag(arg):
			s.start(arg, args[i+1:], false, how)
			return
		case strings.HasPrefix(arg, "--"):
		case strings.Contains(arg, "n"): // only parses
			s.read(args[i+1:]...)
			return
		case strings.Contains(arg, "c") && i+1 < len(args):
			s.inline(args[i+1], args[i+2:], how)
			return
		case strings.HasSuffix(arg, "o"):
			i++
		}
	}
}

func (s *scanner) interpret(tool string, args []string, how use) {
	s.configure(args, preloads)
	for i := 0; i < len(args); i++ {
		switch arg, rest := args[i], args[i+1:]; {
		case strings.Contains(arg, "junit") && !valueFlags[args[max(i-1, 0)]], strings.Contains(arg, "org.testng"):
			s.runner("junit", rest)
			return
		case arg == "run":
		case tool == "java" && strings.HasPrefix(arg, "@"):
			s.u.marks[join(s.dir, arg[1:])] = ruleConfig
		case !isFlag(arg):
			s.start(s.entryPoint(tool, arg), rest, false, how)
			return
		case len(rest) == 0:
		case arg == "-m":
			if p := s.module(rest[0]); p != "" {
				s.start(path.Join(root, p), rest[1:], false, how)
				return
			}
			top, _, _ := strings.Cut(rest[0], ".")
			if _, known := runners[top]; known {
				s.u.marks[join(s.dir, top+".py")], s.u.marks[join(s.dir, top+"/*.py")] = ruleShadow, ruleShadow
			}
			s.command(rest, how)
			return
		case arg == "-c" && tool != "python", arg == "--check": // only parses
			s.read(rest...)
			return
		case arg == "-c", arg == "-e", arg == "-p", arg == "--eval":
			s.h.snippets = append(s.h.snippets, rest[0])
			s.scanNonShell(rest[0])
			return
		case valueFlags[arg], preloads[arg]:
			i++
		}
	}
}

func (s *scanner) runner(tool string, args []string) {
	s.u.runs, s.u.tools[tool] = true, true
	s.configure(args, configFlags)
	s.configure(args, preloads)
	s.read(args...)
	for _, arg := range args {
		if list, ok := strings.CutPrefix(arg, "@"); ok {
			s.u.marks[join(s.dir, list)] = ruleConfig
		}
		switch p := join(s.dir, arg); {
		case tool == "bats" && s.h.base.has(p):
			s.start(arg, nil, false, use{})
		case tool == "bats" && !isFlag(arg):
			s.start(path.Join(arg, "*.bats"), nil, false, use{})
		case tool == "doctest" && !isCode(p) && s.h.base.has(p):
			s.u.marks[p] = ruleTest
		}
	}
}

// configure marks the files that flags hand to a tool.
func (s *scanner) configure(args []string, flags set) {
	for i, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); flags[flag] {
			// A formatter takes -c to mean "check this file", so code counts only if it is named like a configuration.
			if p := s.locate(s.dir, option(args[i:], "", flag)); p != "" && (flag != "-c" || !isCode(p) || strings.Contains(p, "conf")) {
				s.u.marks[p] = ruleConfig
			}
		}
	}
}

// compare records the commands that make a comparison: test, diff, cmp and grep.
func (s *scanner) compare(tool string, args []string, how use) {
	switch tool {
	case "test", "[":
		if p := option(args, "", "-f", "-e", "-x", "-r", "-s"); p != "" && how.condition && !slices.Contains(args, "!") {
			s.u.probes[join(s.dir, p)] = how.stops
		}
		if len(args) > 0 && (isFlag(args[0]) || args[0] == "!") && (how.guarded || how.condition) {
			return // any program may check a precondition
		}
	case "diff", "cmp":
		stored := slices.DeleteFunc(slices.Clone(args), func(a string) bool {
			return len(s.h.glob(join(s.dir, a))) == 0 || s.u.writes[join(s.dir, a)]
		})
		for _, a := range stored {
			if len(stored) == 1 || named(a, wantWords) {
				s.u.diffs = append(s.u.diffs, s.h.glob(join(s.dir, a))...)
			}
		}
	case "grep":
		s.exemptions(args)
		if (!how.condition || how.examined) && !slices.ContainsFunc(args, func(a string) bool { return isFlag(a) && strings.Contains(a, "q") }) {
			return
		}
	default:
		return
	}
	s.u.compares = true
	s.u.asserts = s.u.asserts || !how.condition
}

// exemptions marks the file that grep -v -f reads, because its lines exempt things from a check.
func (s *scanner) exemptions(args []string) {
	short := func(arg string) bool { return isFlag(arg) && arg[1] != '-' }
	if !slices.ContainsFunc(args, func(a string) bool { return short(a) && strings.Contains(a, "v") }) {
		return
	}
	for i, list := range args[1:] {
		if short(args[i]) && strings.HasSuffix(args[i], "f") && (strings.Contains(path.Base(list), "ignore") || called(path.Base(list), skipWords)) {
			s.u.marks[join(s.dir, list)] = ruleConfig
		}
	}
}
