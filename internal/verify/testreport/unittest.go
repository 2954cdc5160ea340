package testreport

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	unittestRan     = lazyregexp.MustCompile(`^Ran (\d+) tests? in \d+\.\d+s$`)
	unittestFailure = lazyregexp.MustCompile(`^(?:FAIL|ERROR): (\S+ \([^ )]+\)|\S+)`)
	unittestRule    = strings.Repeat("=", 70)
)

// unittestReader reads Python's unittest.
type unittestReader struct {
	b                         *builder
	ruled, quoting, awaitsEnd bool
	out                       *excerpt
	ran                       int
	// unloaded counts the stand-ins for modules that did not import, and failed
	// the tests, each of which may fail many times.
	unloaded int
	failed   map[string]bool
}

func (r *unittestReader) read(l line) claim {
	ruled := r.ruled
	if r.ruled = l.raw == unittestRule; r.ruled {
		return mineAndNext
	}
	if ruled {
		if m := unittestFailure.FindStringSubmatch(l.raw); m != nil && strings.HasSuffix(m[1], ")") {
			r.failure(m[1])
			return mineAndNext
		}
	}
	if strings.HasPrefix(l.raw, "Ran ") {
		if m := unittestRan.FindStringSubmatch(l.raw); m != nil {
			r.ran, r.awaitsEnd, r.quoting = number(m[1]), true, false
			return mineAndNext
		}
	}
	switch {
	case r.awaitsEnd && (strings.HasPrefix(l.raw, "OK") || strings.HasPrefix(l.raw, "FAILED") || strings.HasPrefix(l.raw, "NO TESTS")):
		c := countsAfter(l.raw)
		skipped := c["skipped"] + c["expected failures"]
		failed := len(r.failed) + c["unexpected successes"]
		r.b.of(unittest).addTotal(r.ran-r.unloaded-skipped-failed, failed, skipped)
		*r = unittestReader{b: r.b}
		return mine
	case r.quoting:
		if strings.Trim(l.raw, "-") != "" {
			r.out.add(l.raw)
		}
		return mineAndNext
	}
	name, result, _ := strings.Cut(l.raw, ") ... ")
	if (result == "ok" || strings.HasPrefix(result, "skipped ")) && strings.Count(name, " ") == 1 && strings.Contains(name, " (") {
		outcome := skip
		if result == "ok" {
			outcome = pass
		}
		r.b.test(r.b.of(unittest), name+")", outcome)
		return mine
	}
	return notMine
}

func (r *unittestReader) failure(name string) {
	s := r.b.of(unittest)
	r.quoting = true
	switch method, _, _ := strings.Cut(name, " "); {
	case strings.Contains(name, "._FailedTest"):
		r.unloaded++
		r.out = r.b.fault(s, method, true)
	case strings.HasPrefix(method, "setUp") || strings.HasPrefix(method, "tearDown"):
		r.out = r.b.fault(s, name, true)
	default:
		if r.failed == nil {
			r.failed = map[string]bool{}
		}
		r.failed[r.b.clean(name)] = true
		r.out = r.b.failed(s, name)
	}
}

func (r *unittestReader) end() error { return nil }
