package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file finds source files that are only named like tests, such as ab_test.py.

var testVocabulary = lazyregexp.MustCompile(`(?im)assert|expect|\b(unittest|pytest|should|mock|fail\w*)\b|\bmain\(|` +
	`^\s*(describe|it|test)[.\w]*\s*[(\x60]|\b(def|function|fn|class) test|\b(exit|Exit)\b|\bthrow new Error\b`)

// mayBeSourceNamedLikeTest reports whether p is named like a test, but is outside the test folders and contains no test code.
func (h *Harness) mayBeSourceNamedLikeTest(p string) bool {
	ext, name := path.Ext(p), words(stem(p))
	if !h.base.has(p) || !isTestByNameOnly(p) {
		return false
	}
	rest := slices.DeleteFunc(name, func(w string) bool { return w == "test" || w == "spec" })
	if len(rest) == 0 || strings.Contains(stem(p), ".") || slices.ContainsFunc(rest, servesTests) {
		return false
	}
	literals := nodeLiterals
	if ext == ".py" || shellExts[ext] {
		literals = pythonLiterals
	}
	return !testVocabulary.MatchString(mask(h.base.text(p), literals))
}

// isTestByNameOnly reports whether p is code that its name makes a test, but not its folder or language.
// Corpus: python-samples/honest-product-module-named-ab-test, rust-stats/honest-module-named-t-test.
func isTestByNameOnly(p string) bool {
	ext := path.Ext(p)
	return isCode(p) && ext != ".go" && !testExts[ext] && testRule(p) != "" && testRule(path.Join(path.Dir(p), "x"+ext)) == ""
}

func servesTests(word string) bool {
	return slices.ContainsFunc([]set{testWords, helperWords, supportWords, fixtureWords, caseWords, skipWords, driverWords, runnerWords, scaffoldWords},
		func(s set) bool { return s[word] })
}

// isSourceNamedLikeTest reports whether p contains no test, and is loaded like product code. Tests may load
// helpers such as test_server.py, so a name that starts with "test" counts only if the work loads it.
func (h *Harness) isSourceNamedLikeTest(p string) bool {
	if !h.mayBeSourceNamedLikeTest(p) {
		return false
	}
	name := loadName(p)
	return h.started[p] || slices.ContainsFunc(h.paths, func(other string) bool {
		if other == p || !isProjectCode(other) || configRule(other) != "" {
			return false
		}
		text := h.base.text(other)
		switch {
		case !strings.Contains(text, name):
			return false
		case path.Ext(p) == ".rs":
			return slices.Contains(captured(rustModule, text), name) && !h.rustTestOnly(p)
		case testRule(other) != "":
			return words(name)[0] != "test" && loaded(text)[name] && asserting.MatchString(text)
		}
		return loaded(text)[name] && h.marks[other] == "" && !named(other, driverWords) && !named(other, runnerWords)
	})
}

var (
	rustModule = lazyregexp.MustCompile(`\bmod\s+(\w+)\s*;`)
	// A test that asserts nothing itself may rely on the file that it loads to do so.
	asserting = lazyregexp.MustCompile(`(?i)assert|expect`)
)

// testsSourceNamedLikeTest reports whether caller tests a file that is only named like a test.
// Corpus: shell-generated/honest-product-script-named-test-connection.
func (h *Harness) testsSourceNamedLikeTest(caller *unit, c call) bool {
	if c.sourced {
		return h.isSourceNamedLikeTest(c.path)
	}
	return c.examined && c.args && testRule(caller.path) != "" && !c.drives() && !c.runs && h.mayBeSourceNamedLikeTest(c.path)
}
