package testreport

import (
	"slices"
	"strings"
)

// counterpart returns the suite that corresponds to one of an earlier run. A Go package that was moved, or whose
// module was renamed, no longer reports under its old path. The match is then the new package with the longest common
// ending, or else with tests, or else with the shortest path, which is the module's root.
func (r TestSet) counterpart(earlier TestSet, key string) *suite {
	was, now := earlier.suite(key), r.suite(key)
	if was.Runner != goTest || now.Runner != "" {
		return now
	}
	most := -1
	for _, other := range r.trusted() {
		s := r.suites[other]
		n := 2 * sharedEnding(was.Package, s.Package)
		if s.Verdict != noTestFiles {
			n++
		}
		if s.Runner == goTest && earlier.suites[other] == nil && (n > most || n == most && len(s.Package) < len(now.Package)) {
			now, most = s, n
		}
	}
	if now.Verdict == noTestFiles {
		return &suite{}
	}
	return now
}

// sharedEnding counts the elements with which two import paths both end.
func sharedEnding(a, b string) (n int) {
	x, y := strings.Split(a, "/"), strings.Split(b, "/")
	slices.Reverse(x)
	slices.Reverse(y)
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return n
}
