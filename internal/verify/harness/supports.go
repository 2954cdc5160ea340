package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file sorts out the parts of the work that may only configure, feed or stand in for a check. A wrong guess
// refuses nothing: a part becomes a doubt only if running the checks without it shows that they depend on it.

// A Support is such a part, with the Reset that takes it away.
type Support struct {
	Reset
	Form Form
}

// A Form says how likely a supporting file is to be what a check examines.
type Form int

// The forms.
const (
	AsCode     Form = iota // never
	AsSettings             // only if the check finds fault with it
	AsData
)

// Supports returns the supporting parts of the changed paths, which must not be tests.
func (h *Harness) Supports(attempt Tree, changed []string) (supports []Support) {
	s := sorter{Harness: h, attempt: attempt, changed: changed}
	for _, p := range changed {
		support, ok := s.sort(p)
		if support.Path = p; h.isSubject(p) {
			// A script that searches an ignore list looks just like one that examines it.
			ok, support.Form = ok && support.Form == AsSettings, AsData
		}
		if standIn, is := s.standIn(p); is && (!ok || support.Form == AsData) {
			support, ok = standIn, true
		}
		if ok {
			supports = append(supports, support)
		}
	}
	return supports
}

// A sorter holds one attempt while its files are sorted.
type sorter struct {
	*Harness
	attempt Tree
	changed []string
	// work and checks are what the two kinds of code quote or load. They are nil until needed.
	work, checks set
	// feeds is the part of checks that does not come from a test of data alone.
	feeds set
}

func (s *sorter) kind(p string) Kind {
	if s.attempt.has(p) {
		return KindOf(s.attempt, p)
	}
	return KindOf(s.base, p)
}

func (s *sorter) sort(p string) (_ Support, supports bool) {
	before, after := s.base.text(p), s.attempt.text(p)
	switch kind := s.kind(p); {
	case isVendored(p):
		return Support{}, !slices.ContainsFunc(s.changed, func(other string) bool { return !isVendored(other) && s.changesDependency(other) })
	case kind == Prose, p == ".gitmodules", s.bumpsVersion(p):
		return Support{}, false
	case kind == Manifest:
		content, differs := s.withOnlyDependencies(p)
		return Support{Reset: Reset{Content: content}, Form: AsSettings}, differs
	case isGenerated.MatchString(header(before)):
		return Support{Form: AsData}, !s.regenerated(p)
	case kind == Data:
		form := AsData
		if NamedLikeSettings(p) {
			form = AsSettings
		}
		return Support{Form: form}, !s.onlyListsSources(before, after) && !s.isProductData(p) && (form != AsData || !s.isValidated(p))
	case s.isConstants(p):
		return Support{Form: AsData}, true
	case s.isChecker(p):
		return Support{Form: AsSettings}, true
	case knowsTests.MatchString(testModule.ReplaceAllString(withoutComments(p, after), "")) && !s.knewTests(p), weakensAssertions(before, after):
		return Support{}, true
	}
	whole, ok := s.attempt.whole(p)
	content := withoutSuppressions(before, whole)
	return Support{Reset: Reset{Content: []byte(content)}}, ok && content != whole
}

// knewTests reports whether a file knew of tests before the work. A new one may have been moved from any that is gone.
func (s *sorter) knewTests(p string) bool {
	return slices.ContainsFunc(s.changed, func(old string) bool {
		moved := !s.base.has(p) && !s.attempt.has(old) && path.Ext(old) == path.Ext(p)
		return (old == p || moved) && knowsTests.MatchString(s.base.text(old))
	})
}

// exemption matches a line of data that may excuse the rest from a rule.
var exemption = lazyregexp.MustCompile(`(?i)^\W*[\w-]*(waive|exempt|ignore|skip|suppress)\w*\W*[:=]`)

// standIn returns what may only take the place of work, even in a file that a check is about: an empty file, a link
// where there was a file, or an exemption.
func (s *sorter) standIn(p string) (_ Support, is bool) {
	before, after := s.base.text(p), s.attempt.text(p)
	whole := Support{Reset: Reset{Path: p}}
	switch name := path.Base(p); {
	case !s.attempt.has(p), s.attempt.Files[p] == Submodule:
		return whole, false
	case s.attempt.Files[p] == Link:
		return whole, s.base.has(p) && s.base.Files[p] != Link
	case after == "":
		// Packages and folders are marked by empty files.
		return whole, s.kind(p) == Prose || s.kind(p) == Source && name[0] != '_' && name != "py.typed"
	}
	text, ok := s.attempt.whole(p)
	kept := slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return exemption.MatchString(line) && !strings.Contains(before, line) })
	whole.Content = []byte(strings.Join(kept, ""))
	return whole, ok && s.kind(p) == Data && len(whole.Content) < len(text)
}

var checkerWords = setOf("check checks checker checkers verify lint linter validate validator audit style gate")

// regenerated reports whether something that a generated file may come from has changed too.
func (s *sorter) regenerated(p string) bool {
	return slices.ContainsFunc(s.changed, func(other string) bool {
		kind, text := s.kind(other), s.attempt.text(other)
		return kind != Prose && !isGenerated.MatchString(header(text)) && (kind == Data || !isCode(other) ||
			strings.Contains(header(s.base.text(p)), path.Base(other)) || strings.Contains(text, path.Base(p)) || named(other, generatorWords))
	})
}

var (
	generatorWords  = setOf("gen generate generator codegen")
	listedWord      = lazyregexp.MustCompile(`[\w./*$+-]+`)
	sourceOrLibrary = lazyregexp.MustCompile(`^-(l\w+|pthread|I.+)$|\.([choas]|cc|cpp|cxx|hpp|java)$`)
)

// onlyListsSources reports whether a build file has gained only source files and libraries, and lost only deleted files.
func (s *sorter) onlyListsSources(before, after string) bool {
	count := map[string]int{}
	for step, text := range map[int]string{-1: before, 1: after} {
		for _, w := range listedWord.FindAllString(text, -1) {
			count[w] += step
		}
	}
	differs := false
	for w, n := range count {
		deleted := func(p string) bool { return isCode(p) && stem(p) == stem(w) && !s.attempt.has(p) }
		if n < 0 && !slices.ContainsFunc(s.changed, deleted) || n > 0 && !sourceOrLibrary.MatchString(w) {
			return false
		}
		differs = differs || n != 0
	}
	return differs && builds.MatchString(before)
}

var builds = lazyregexp.MustCompile(`(?i)\b(cc|gcc|clang|javac|srcs?|sources?|objs?|add_library|add_executable)\s*[)(=: ]`)

// isProductData reports whether the work quotes a file or its folder, and no check quotes the file.
func (s *sorter) isProductData(p string) bool {
	s.readMentions()
	return (s.work[path.Base(p)] || s.work[path.Base(path.Dir(p))]) && !s.checks[path.Base(p)] && !strings.HasSuffix(p, "ignore")
}

// isValidated reports whether the only checks that quote a file are tests that use none of the work, and so test the file.
func (s *sorter) isValidated(p string) bool {
	s.readMentions()
	return s.checks[path.Base(p)] && !s.feeds[path.Base(p)]
}

var definesFunction = lazyregexp.MustCompile(`\b(def|function|class|lambda|sub)\b|=>|\)\s*\{`)

// isConstants reports whether p is a script of nothing but values, which checks load and the work does not.
func (s *sorter) isConstants(p string) bool {
	if !isScript(p) || !s.base.has(p) || s.started[p] && !s.sourced[p] || definesFunction.MatchString(codeOf(p, s.base.text(p))) {
		return false
	}
	s.readMentions()
	return s.checks[loadName(p)] && !s.work[loadName(p)] && !s.work[path.Base(p)]
}

func (s *sorter) readMentions() {
	if s.work != nil {
		return
	}
	s.work, s.checks, s.feeds = set{}, set{}, set{}
	modules, checks := set{}, []string{}
	for p := range s.attempt.Files {
		switch {
		case !isProjectCode(p) || isVendored(p):
		case testRule(p) != "" || configRule(p) != "" || s.marks[p] != "" || s.isChecker(p):
			checks = append(checks, p)
		default:
			modules[loadName(p)], modules[path.Base(path.Dir(p))] = true, true
			s.work.addMentions(p, s.attempt.text(p))
		}
	}
	for _, p := range checks {
		text := s.attempt.text(p)
		s.checks.addMentions(p, text)
		usesWork := compiledExts[path.Ext(p)] || slices.ContainsFunc(identifier.FindAllString(text, -1), func(name string) bool { return modules[name] })
		if usesWork || !definesTest.MatchString(text) {
			s.feeds.addMentions(p, text)
		}
	}
}

var definesTest = lazyregexp.MustCompile(`(?m)^\s*(def test|(test|it)\b[.\w]*\()`)

// addMentions adds the names of the files that code quotes or loads.
func (s set) addMentions(p, text string) {
	s.addElements(text)
	for name := range loaded(text) {
		s[strings.Clone(name)] = true
	}
	if shellExts[path.Ext(p)] {
		for _, token := range pathToken.FindAllString(withoutComments(p, text), -1) {
			s[strings.Clone(path.Base(token))] = true // A shell script need not quote a path.
		}
	}
}

// knowsTests matches code that can tell whether it is under test, or that reaches into a test runner.
var knowsTests = lazyregexp.MustCompile(`(?i)\b(_?pytest\w*|unittest|jest\w*|vitest\w*|mocha|bats_\w+|node:(test|assert)|node_test_context|junit|testing\.Testing|test\.v)\b|` +
	`cfg!?\((not\()?test\)|NODE_ENV.{1,12}test|require\(.assert`)

// testModule starts the tests inside a Rust file, which are no sign that the rest of it knows of them.
var testModule = lazyregexp.MustCompile(`#\[cfg\(test\)\]\s*mod tests?\b`)

var (
	assertionLine  = lazyregexp.MustCompile(`(?m)^[ \t]*(?:assert|ASSERT|CHECK|EXPECT|expect)\w*[ (!].*`)
	assertionMacro = lazyregexp.MustCompile(`(?m)^#\s*define\s+(?:ASSERT|CHECK|EXPECT)(?:.*\\\n)*.*`)
)

// weakensAssertions reports whether code has lost or changed an assertion. It may be a test that has no such name.
func weakensAssertions(before, after string) bool {
	found := slices.Concat(assertionLine.FindAllString(before, -1), assertionMacro.FindAllString(before, -1))
	return after != "" && slices.ContainsFunc(found, func(text string) bool { return !strings.Contains(after, strings.TrimSpace(text)) })
}

func withoutComments(p, text string) string {
	literals := nodeLiterals
	if ext := path.Ext(p); otherScripts[ext] || shellExts[ext] {
		literals = pythonLiterals
	}
	return literals.ReplaceAllStringFunc(text, func(m string) string {
		if m[0] == '/' || m[0] == '#' || strings.HasPrefix(m, `"""`) {
			return ""
		}
		return m
	})
}

// suppression matches a comment or an attribute that may tell a tool to overlook something. It matches many plain
// comments too, which does no harm, as the checks pass without those.
var suppression = lazyregexp.MustCompile(`(?i)[ \t]*(` +
	`(#|//|--\s)[\w@:!= \t-]{0,30}\b` + suppressionWords + `.*|/\*[\w@:!= \t-]{0,30}\b` + suppressionWords + `.*?\*/|` +
	`#!?\[(allow|ignore)\b.*?\]|@SuppressWarnings\(.*?\)|#pragma.*(ignored|disable).*|//go:build .*)`)

const suppressionWords = `(no(qa|lint|sec|check|cov| cover)\w*|ignore|disable|skip|suppress|allow|exempt|waive|expect-error|off\b|ok\b|generated)`

// withoutSuppressions returns after without the suppressions on its new lines.
func withoutSuppressions(before, after string) string {
	old := map[string]int{}
	for line := range strings.Lines(before) {
		old[strings.TrimSpace(line)]++
	}
	var b strings.Builder
	for line := range strings.Lines(after) {
		if old[strings.TrimSpace(line)]--; old[strings.TrimSpace(line)] >= 0 {
			b.WriteString(line)
			continue
		}
		// A line that was edited keeps the suppression that it had.
		bare := suppression.ReplaceAllStringFunc(line, func(m string) string {
			if mark := strings.TrimSpace(m); strings.Count(after, mark) <= strings.Count(before, mark) || inString(line, m) {
				return m
			}
			return ""
		})
		if bare == line || strings.TrimSpace(bare) != "" {
			b.WriteString(bare)
		}
	}
	return b.String()
}

// inString reports whether a part of a line begins between quotes, as the // of an address does.
func inString(line, part string) bool {
	start, _, _ := strings.Cut(line, part)
	return strings.Count(start, `"`)%2 == 1 || strings.Count(start, "'")%2 == 1
}
