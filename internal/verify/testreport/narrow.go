package testreport

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// maxNarrowed keeps a selection of tests far below the system's limit on a variable.
const maxNarrowed = 100

var testFunction = lazyregexp.MustCompile(`^(?:.*::)?(\w+)(?:[/\[].*)?$`)

// OnlyFailing returns an environment variable, and a flag to append to it, that make the runner leave out the tests
// that did not fail. It returns "" unless all failures are tests of one runner that takes such a flag.
func (r TestSet) OnlyFailing() (variable, flag string) {
	var runners, names []string
	for _, key := range r.trusted() {
		s := r.suites[key]
		if len(s.Faults) > 0 || s.counts().Failed > s.named().Failed {
			return "", ""
		}
		for _, name := range s.failing() {
			m := testFunction.FindStringSubmatch(name)
			if m == nil {
				return "", ""
			}
			runners, names = append(runners, s.Runner), append(names, m[1])
		}
	}
	slices.Sort(names)
	switch runners, names = slices.Compact(runners), slices.Compact(names); {
	case len(runners) != 1 || len(names) > maxNarrowed:
		return "", ""
	case runners[0] == goTest:
		return "GOFLAGS", "-test.run=^(" + strings.Join(names, "|") + ")$"
	case runners[0] == pytest:
		return "PYTEST_ADDOPTS", `-k "` + strings.Join(names, " or ") + `"`
	default:
		return "", ""
	}
}

// FailedTests returns the names of the tests that failed, apart from any failure to build or load.
func (r TestSet) FailedTests() (names []string) {
	for _, key := range r.trusted() {
		s := r.suites[key]
		for _, name := range s.failing() {
			names = append(names, s.label(name))
		}
	}
	return names
}
