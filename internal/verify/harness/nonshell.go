package harness

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	quoted       = lazyregexp.MustCompile("\"([^\"\n]*)\"|'([^'\n]*)'|`([^`\n]*)`")
	spawns       = lazyregexp.MustCompile(`(subprocess\.\w+|\b(check_call|check_output|Popen|system|exec(File|v|vp)?(Sync)?|spawn(Sync)?|Command|ProcessBuilder))\(([^()]|\([^()]*\))*\)`)
	readsOutput  = lazyregexp.MustCompile(`check_output|capture_output|PIPE|\.stdout\b[^.]|Output\(\)|encoding:|toString\(\)`)
	findsTests   = lazyregexp.MustCompile(`\bpytest\.(console_)?main\(|\.discover\(|\bloadTestsFromNames?\(|['"]node:test['"]`)
	assertion    = lazyregexp.MustCompile(`(?m)^\s*(console\.)?assert\b|\bAssertionError\b`)
	failingExit  = lazyregexp.MustCompile(`[eE]xit(\([^0)]|Code\s*=)`)
	pythonImport = lazyregexp.MustCompile(`(?m)(?:^|;)\s*(?:from\s+\.*([\w.]+)\s+import\s+(\w*)|import\s+([\w.]+))`)
	nodeImport   = lazyregexp.MustCompile(`\b(?:require\(|import\(?|from)\s*['"](\.[^'"]*)['"]`)
	definition   = lazyregexp.MustCompile(`(?m)^(?:export )?(?:async )?(?:def|function|func) (\w+)|^(?:export const |const |exports\.)(\w+) = (?:\(|function|async)`)
)

// captured lists the non-empty groups of each match.
func captured(pattern *lazyregexp.Regexp, text string) []string {
	var list []string
	for _, m := range pattern.FindAllStringSubmatch(text, -1) {
		if s := strings.Join(m[1:], ""); s != "" {
			list = append(list, s)
		}
	}
	return list
}

// scanNonShell describes a script in a language that is not parsed, from the paths
// that it quotes, the commands that it spawns and the modules that it imports.
func (s *scanner) scanNonShell(text string) {
	own := path.Dir(s.u.path)
	s.u.dirs[own] = true
	s.u.funcs = captured(definition, text)
	s.u.runs = s.u.runs || findsTests.MatchString(text)
	s.u.compares = s.u.compares || assertion.MatchString(text) || failingExit.MatchString(text)
	for _, name := range captured(quoted, text) {
		if p := join(own, name); s.h.base.has(p) {
			name = path.Join(root, p)
		}
		// A bare "test" is more often a word than a folder.
		if name != "test" && (!strings.ContainsAny(name, globChars) || strings.Contains(name, "/")) {
			s.read(name)
		}
	}
	for _, spawn := range spawns.FindAllString(text, -1) {
		line := strings.Join(captured(quoted, spawn), " ")
		switch {
		case strings.Contains(spawn, "sys.executable"):
			line = "python " + line
		case strings.Contains(spawn, "process.execPath"):
			line = "node " + line
		}
		s.inline(line, nil, use{examined: readsOutput.MatchString(text)})
	}
	imports := s.imports(text)
	for _, p := range imports {
		library := newUnit(p)
		// The work's own imports are not followed: they are most of the repository.
		if source := s.h.base.text(p); s.mayImportHarness(text, p, source) {
			library = s.file(p, nil, false)
		} else {
			library.funcs = captured(definition, source)
		}
		library.runs = library.runs || testRule(p) == ruleTest
		s.u.add(call{unit: library, sourced: true})
	}
	s.u.looks = s.u.looks || opensFiles.MatchString(text) || spawns.MatchString(text) || !isScript(s.u.path) && s.u.path != ""
	s.u.acts = s.u.acts || writesFile.MatchString(text)
	s.u.printsConditionally = s.u.printsConditionally || printsConditionally(text)
	// A file that asserts on its own functions is work that contains tests, so it does not count as asserting.
	bare := !slices.ContainsFunc(s.u.funcs, func(f string) bool { return f != "main" && !called(f, helperFuncs) })
	s.u.asserts = s.u.asserts || assertion.MatchString(text) && (len(imports) > 0 || bare) ||
		bare && !s.u.acts && exitOnComparison.MatchString(text) && !takesInput.MatchString(text)
}

// mayImportHarness reports whether the module p, which the script text imports, may be harness: it is named like a test or a
// runner, or it starts commands for a script that asserts nothing. See TestEverydayProjects.
func (s *scanner) mayImportHarness(text, p, source string) bool {
	return testRule(p) != "" || named(p, driverWords) || named(p, runnerWords) ||
		testRule(s.u.path) == "" && !assertion.MatchString(text) && spawns.MatchString(source)
}

func (s *scanner) imports(text string) []string {
	var found []string
	for _, m := range pythonImport.FindAllStringSubmatch(text, -1) {
		for _, name := range []string{m[1] + m[3], m[1] + "." + m[2]} {
			if p := cmp.Or(s.module(name), s.module(name+".__init__")); p != "" {
				found = append(found, p)
			}
		}
	}
	for _, name := range captured(nodeImport, text) {
		if p := s.locate(path.Dir(s.u.path), name); p != "" {
			found = append(found, p)
		}
	}
	return found
}
