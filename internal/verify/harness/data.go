package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var testName = lazyregexp.MustCompile(`^(Test[A-Z]|test_)\w+$|::test_`)

// onlySubject reports whether u only searches p, or reads no other file. Such a file is the work, even if it has a
// name such as baseline.txt or test.txt.
func (h *Harness) onlySubject(u *unit, p string) bool {
	switch ext := path.Ext(p); {
	case u.runs, u.drives(), u.acts && u.compares && !u.searches[p], compiledExts[path.Ext(u.path)]:
		return false
	case isCode(p), testExts[ext], fixtureExts[ext], named(p, fixtureWords), strings.ContainsAny(p, globChars), testRule(path.Dir(p)+"/x") != "":
		return false
	}
	return u.searches[p] && !u.opens[p] || !h.readsAnotherPath(u, p)
}

func (h *Harness) readsAnotherPath(u *unit, p string) bool {
	return slices.ContainsFunc(u.reads, func(other string) bool {
		return other != p && (h.base.has(other) || u.opens[other] || fileName.MatchString(other) || other != "." && len(h.under(other+"/")) > 0)
	})
}

var fileName = lazyregexp.MustCompile(`[\w*]\.[a-z]{1,4}$`)

// isFixture reports whether u reads p to learn what to test or what to expect.
func (h *Harness) isFixture(u *unit, p string) bool {
	active, diffed := u.runs || u.drives(), slices.Contains(u.diffs, p)
	switch {
	case isCode(p) || proseExts[path.Ext(p)] || isManifest(p):
		return false
	case named(p, skipWords):
		return active || u.path != ""
	case !h.base.has(p):
		return false
	case named(p, wantWords):
		return active || diffed || u.path != "" || u.decides()
	case named(p, limitWords) && u.decides():
		return true
	case named(p, caseWords):
		// A file that the check's command only passes to a program may be the data that needs fixing.
		return active && (u.path != "" || u.runs || len(u.diffs) > 0)
	case diffed:
		return u.drives() && plainExts[path.Ext(p)]
	}
	return h.listsTests(u, p)
}

// listsTests reports whether the first entry in p is the name or the path of a test.
func (h *Harness) listsTests(u *unit, p string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(comments.ReplaceAllString(h.base.text(p), "")), "\n")
	return u.path != "" && testName.MatchString(first) || h.base.has(path.Clean(first)) && testRule(first) != ""
}

var comments = lazyregexp.MustCompile(`(?m)^#.*`)
