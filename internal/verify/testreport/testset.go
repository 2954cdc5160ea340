// Package testreport reads which tests a check ran, from a declared report or from
// whatever it can recognise in plain output, and compares one run with another.
// Where the output is ambiguous, a comparison favours the later run.
package testreport

import (
	"fmt"
	"slices"
	"strings"
)

// TestSet is what one run of a check showed of its tests. The zero value is empty.
type TestSet struct {
	// suites is keyed by runner, and for Go by package too.
	suites map[string]*suite
	// lines holds hashes of the first lines of plain output.
	lines []uint32
	// outputs is keyed by the names that Failures returns.
	outputs map[string]*excerpt
}

// Failure is a failing test, or a package or file that did not build or load.
type Failure struct {
	Name string
	// Output is about 2 KB at most, and is not redacted. Only the first failures
	// of a run have one.
	Output string
}

// A NoReportError says that a check gave nothing to read as the report that it
// declares. That points to the definition, rather than to the tests.
type NoReportError string

func (e NoReportError) Error() string { return string(e) }

// Empty reports whether the run showed no sign of tests.
func (r TestSet) Empty() bool { return len(r.trusted()) == 0 }

// Counts returns the numbers of tests. A package or file that failed to build
// or load counts as one failure. Passes that the output hides are not counted.
func (r TestSet) Counts() (passed, failed, skipped int) {
	for _, key := range r.trusted() {
		s := r.suites[key]
		c := s.counts()
		passed += c.Passed
		failed += c.Failed + len(s.Faults)
		skipped += c.Skipped
	}
	return passed, failed, skipped
}

// Failures returns every failure that has a name, sorted, except that those
// with output come first.
func (r TestSet) Failures() []Failure {
	var shown, rest []Failure
	for _, key := range r.trusted() {
		s := r.suites[key]
		for _, name := range append(s.faults(), s.failing()...) {
			f := Failure{Name: s.label(name)}
			if f.Output = r.outputs[f.Name].String(); f.Output != "" {
				shown = append(shown, f)
			} else {
				rest = append(rest, f)
			}
		}
	}
	return append(shown, rest...)
}

// trusted returns the sorted keys of the suites that count. If a known runner is present, lines in a script's own
// format are ignored, because a test probably printed them.
func (r TestSet) trusted() []string {
	keys := slices.DeleteFunc(sortedKeys(r.suites), func(key string) bool {
		return key == homeMade || r.suites[key].Informal
	})
	if len(keys) == 0 && r.suites[homeMade] != nil {
		return []string{homeMade}
	}
	return keys
}

// suite returns the suite with that key, or a blank one.
func (r TestSet) suite(key string) *suite {
	if s := r.suites[key]; s != nil {
		return s
	}
	return &suite{}
}

// The runners. Their names are stored, and appear in feedback.
const (
	goTest   = "go test"
	tap      = "TAP"
	nodeSpec = "node --test"
	unittest = "unittest"
	pytest   = "pytest"
	cargo    = "cargo test"
	jest     = "Jest"
	vitest   = "Vitest"
	mocha    = "Mocha"
	surefire = "Surefire"
	junit4   = "JUnit 4"
	junit5   = "JUnit 5"
	gradle   = "Gradle"
	junitXML = "JUnit XML"
	homeMade = "the script"
)

// tally counts outcomes. One name can have several, as names are not unique.
type tally struct {
	Passed  int `json:"p,omitempty"`
	Failed  int `json:"f,omitempty"`
	Skipped int `json:"s,omitempty"`

	retried int // of the passes, those that followed a failure
}

var (
	pass = tally{Passed: 1}
	fail = tally{Failed: 1}
	skip = tally{Skipped: 1}
)

func (t tally) ran() int { return t.Passed + t.Failed }

func (t tally) plus(u tally) tally {
	return tally{t.Passed + u.Passed, t.Failed + u.Failed, t.Skipped + u.Skipped, t.retried + u.retried}
}

// suite is what one runner showed, or for Go one package.
type suite struct {
	Runner  string
	Package string `json:",omitempty"`
	Tests   map[string]tally
	// Faults are failures that are not tests, such as load errors. The value
	// says whether tests must appear once the fault is mended.
	Faults map[string]bool
	// Hollow holds the files that passed without reporting a test.
	Hollow map[string]bool
	// Total is the runner's own count, without faults, if Totalled.
	Total    tally
	Totalled bool `json:",omitempty"`
	// Unreported counts tests that were announced and never ended.
	Unreported int `json:",omitempty"`
	// Finished is a sign that the runner came to its end, apart from a total.
	Finished bool `json:",omitempty"`
	// Quiet means that a passing run might print none of this.
	Quiet bool `json:",omitempty"`
	// Informal means that the lines may only happen to look like this runner's.
	Informal bool `json:",omitempty"`
	// Verdict is how a Go package ended.
	Verdict verdict `json:",omitempty"`
	// Steady holds the home-made failures that a passing run would name too, sorted.
	Steady []string `json:",omitempty"`
}

func (s *suite) named() (sum tally) {
	for _, t := range s.Tests {
		sum = sum.plus(t)
	}
	return sum
}

// counts returns the runner's total, unless a crash left part of the run out of it.
func (s *suite) counts() tally {
	named := s.named()
	if s.Totalled && (s.Unreported == 0 || s.Total.ran() >= named.ran()) {
		return s.Total
	}
	return named
}

func (s *suite) names() []string  { return sortedKeys(s.Tests) }
func (s *suite) faults() []string { return sortedKeys(s.Faults) }

func (s *suite) failing() []string {
	if s.counts().Failed == 0 {
		return nil // any that failed passed when the runner tried again
	}
	var names []string
	for name, t := range s.Tests {
		if t.Failed > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// label returns a test's name as callers see it.
func (s *suite) label(name string) string {
	return strings.TrimSpace(s.Package + " " + name)
}

// unnamed returns a placeholder name for tests that appear only in a total.
func (s *suite) unnamed(n int) string {
	return fmt.Sprintf("%d not named by %s", n, s.Runner)
}
