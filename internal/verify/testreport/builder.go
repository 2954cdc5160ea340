package testreport

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
)

const (
	maxName = 1000
	// maxTests bounds the memory that one run's names take.
	maxTests = 1_000_000
)

var errTooMany = errors.New("it shows over 1,000,000 tests, which is the limit; split the check into several")

// builder accumulates a TestSet.
type builder struct {
	TestSet
	scratch string
	named   int // how many different tests and faults there are
}

func newBuilder(scratch string) *builder {
	return &builder{TestSet: TestSet{suites: map[string]*suite{}, outputs: map[string]*excerpt{}}, scratch: strings.TrimRight(scratch, "/")}
}

func (b *builder) of(runner string) *suite { return b.ofPackage(runner, "") }

func (b *builder) ofPackage(runner, pkg string) *suite {
	key := runner
	if pkg != "" {
		pkg = b.clean(pkg)
		key += " " + pkg
	}
	if b.suites[key] == nil {
		b.suites[key] = &suite{
			Runner: runner, Package: pkg,
			Tests: map[string]tally{}, Faults: map[string]bool{}, Hollow: map[string]bool{},
		}
	}
	return b.suites[key]
}

// clean makes a name one line of plain text that is the same in every checkout.
func (b *builder) clean(name string) string {
	if b.scratch != "" {
		name = strings.ReplaceAll(name, b.scratch, "…")
	}
	if len(name) > maxName || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
		name = output.Cut(strings.ReplaceAll(name, "\n", " "), maxName)
	}
	return strings.Clone(strings.TrimSpace(name)) // a slice would pin the chunk it came in
}

// test records one outcome, and returns where a failure's output goes.
func (b *builder) test(s *suite, name string, outcome tally) *excerpt {
	name = b.clean(name)
	before := len(s.Tests)
	s.Tests[name] = s.Tests[name].plus(outcome)
	b.named += len(s.Tests) - before
	if outcome != fail {
		return nil
	}
	return b.output(s, name)
}

// failed is like test, but for a failure that the runner may name more than once.
func (b *builder) failed(s *suite, name string) *excerpt {
	if name := b.clean(name); s.Tests[name].Failed > 0 {
		return b.output(s, name)
	}
	return b.test(s, name, fail)
}

// fault records a failure that is not a test.
func (b *builder) fault(s *suite, name string, hidesTests bool) *excerpt {
	name = b.clean(name)
	before := len(s.Faults)
	s.Faults[name] = hidesTests
	b.named += len(s.Faults) - before
	return b.output(s, name)
}

func (b *builder) output(s *suite, name string) *excerpt {
	label := s.label(name)
	if b.outputs[label] == nil && len(b.outputs) < keptOutputs {
		b.outputs[label] = &excerpt{}
	}
	return b.outputs[label]
}

func (s *suite) addTotal(passed, failed, skipped int) {
	s.Total = s.Total.plus(tally{Passed: max(passed, 0), Failed: max(failed, 0), Skipped: max(skipped, 0)})
	s.Totalled = true
}

var (
	countFirst = lazyregexp.MustCompile(`(\d+) ([a-z]+)`)
	countLast  = lazyregexp.MustCompile(`([A-Za-z][A-Za-z ]*)(?:=|: )(\d+)`)
)

// countsBefore reads a summary such as "1 failed, 2 passed".
func countsBefore(line string) map[string]int {
	counts := map[string]int{}
	for _, m := range countFirst.FindAllStringSubmatch(line, -1) {
		counts[m[2]] += number(m[1])
	}
	return counts
}

// countsAfter reads a summary such as "Tests run: 3, Failures: 1" or "errors=2".
func countsAfter(line string) map[string]int {
	counts := map[string]int{}
	for _, m := range countLast.FindAllStringSubmatch(line, -1) {
		counts[m[1]] += number(m[2])
	}
	return counts
}

// number parses digits. It returns 0 for a number too large to be a count of tests.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
