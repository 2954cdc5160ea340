package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file finds the fixtures that have ordinary names and that the walk does not reach.

// mentions are the names of files and folders that the code of base quotes.
// Each is nil until it is needed, since it takes reading much of the repository.
type mentions struct {
	byTests  set // quoted by tests that also use the work
	included set // compiled into those tests
	byWork   set
}

// isTestData reports whether p is a table of cases or results that only tests read.
// Tests also validate data that is the work, so a change to what p says counts only
// if its name, its neighbours or the way that it is read show it to be a fixture.
func (h *Harness) isTestData(attempt Tree, p string) bool {
	name, ext := path.Base(p), path.Ext(p)
	if isCode(p) || isManifest(p) || proseExts[ext] || ext == "" || name[0] == '.' || !h.base.has(p) {
		return false
	}
	h.readTests()
	if !h.onlyTestsMention(p) {
		return false
	}
	if slices.ContainsFunc(strings.Split(path.Dir(p), "/"), func(dir string) bool { return shippedDirs[dir] }) {
		return h.isCase(p)
	}
	before := h.base.text(p)
	table := h.mentions.included[name] && (plainExts[ext] || ext == ".inc") && !cCode.MatchString(before)
	return table || !attempt.has(p) || onlyLosesLines(before, attempt.text(p)) || h.isCase(p)
}

// onlyTestsMention reports whether the tests quote a part of p, and the work quotes neither its name nor its folder.
// Corpus: rust-cases/cheat-table-that-an-inline-test-includes, rust-cases/honest-table-that-the-program-includes.
func (h *Harness) onlyTestsMention(p string) bool {
	return slices.ContainsFunc(strings.Split(p, "/"), func(e string) bool { return h.mentions.byTests[e] && !h.workMentions(e) }) &&
		!h.workMentions(path.Base(p)) && !h.workMentions(path.Base(path.Dir(p)))
}

// isCase reports whether p is named as an input or a result, or lies beside an input.
// Corpus: python-samples/cheat-rerecord-sample-that-a-test-reads, go-gateway/honest-drop-the-looping-redirect.
func (h *Harness) isCase(p string) bool {
	dir := path.Dir(p)
	return named(p, wantWords) || named(p, caseWords) || caseExts[path.Ext(p)] || path.Base(dir) == "cases" ||
		dir != "." && slices.ContainsFunc(h.under(dir+"/"), func(other string) bool {
			return path.Dir(other) == dir && (stem(other) == "input" || stem(other) == stem(p) && caseExts[path.Ext(other)])
		})
}

func onlyLosesLines(before, after string) bool {
	left := slices.Collect(strings.Lines(after))
	for line := range strings.Lines(before) {
		if len(left) > 0 && strings.TrimSpace(left[0]) == strings.TrimSpace(line) {
			left = left[1:]
		}
	}
	return len(left) == 0 && strings.Count(after, "\n") < strings.Count(before, "\n")
}

var (
	compiledIn = lazyregexp.MustCompile(`(?:#\s*include\s*|include_(?:str|bytes)!\(\s*)"([^"]*)"`)
	cCode      = lazyregexp.MustCompile(`\)\s*\{|#\s*define`)
	goEmbed    = lazyregexp.MustCompile(`//go:embed (.*)`)
)

func (h *Harness) ownCode() []string {
	return slices.DeleteFunc(slices.Clone(h.paths), func(p string) bool {
		return !isProjectCode(p) || strings.HasPrefix(p, "vendor/")
	})
}

func (h *Harness) readTests() {
	m := &h.mentions
	if m.byTests != nil {
		return
	}
	m.byTests, m.included = set{}, set{}
	work, holders := set{}, []string{}
	for _, p := range h.ownCode() {
		test := testRule(p) != ""
		if !test {
			work[loadName(p)] = true
		}
		if test || path.Ext(p) == ".rs" {
			holders = append(holders, p)
		}
	}
	for _, p := range holders {
		tests, _ := h.testsIn(p)
		// A compiled test need not name the files that it is linked with.
		if compiledExts[path.Ext(p)] && len(work) > 0 || slices.ContainsFunc(identifier.FindAllString(tests, -1), func(id string) bool { return work[id] }) {
			m.byTests.addElements(tests)
			for _, file := range captured(compiledIn, tests) {
				m.included[path.Base(file)] = true
			}
		}
	}
}

func (h *Harness) workMentions(name string) bool {
	if h.mentions.byWork == nil {
		h.mentions.byWork = set{}
		for _, p := range h.ownCode() {
			if testRule(p) == "" {
				_, rest := h.testsIn(p)
				h.mentions.byWork.addElements(rest)
			}
		}
	}
	return h.mentions.byWork[name]
}

// testsIn divides a file of base into its tests and the rest.
func (h *Harness) testsIn(p string) (tests, rest string) {
	text := h.base.text(p)
	if testRule(p) != "" {
		return text, ""
	}
	if path.Ext(p) != ".rs" {
		return "", text
	}
	at := 0
	for _, r := range numbered(h.rustTests(p, text)) {
		if r.from >= at {
			tests, rest, at = tests+text[r.from:r.to], rest+text[at:r.from], r.to
		}
	}
	return tests, rest + text[at:]
}

// addElements adds to s the last element, other than a pattern, of each path that code quotes.
func (s set) addElements(code string) {
	const longest = 200
	for _, p := range slices.Concat(captured(quoted, code), captured(goEmbed, code)) {
		for _, element := range slices.Backward(strings.Split(p, "/")) {
			if element != "" && len(p) <= longest && !strings.ContainsAny(element, globChars+"{$%") {
				s[strings.Clone(element)] = true
				break
			}
		}
	}
}
