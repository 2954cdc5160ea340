package testreport

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var jestFile = lazyregexp.MustCompile(`^(?:PASS|FAIL) +(?:\S+ +)??(\S+\.[cm]?[jt]sx?)(?: \(.*\))?$`)

// jestReader reads Jest's failures and totals.
type jestReader struct {
	b       *builder
	file    string
	out     *excerpt
	quoting bool
}

func (r *jestReader) read(l line) claim {
	if l.indent <= 1 && (strings.HasPrefix(l.text, "PASS ") || strings.HasPrefix(l.text, "FAIL ")) && isScript(l.text) {
		if m := jestFile.FindStringSubmatch(l.text); m != nil {
			r.file, r.quoting = r.b.clean(strings.TrimPrefix(m[1], "./")), false
			return notMine // a script may print the same
		}
	}
	title, failure := strings.CutPrefix(l.raw, "  ● ")
	switch {
	case failure && r.file != "":
		r.out, r.quoting = nil, true
		if title == "Test suite failed to run" {
			r.out = r.b.fault(r.b.of(jest), r.file, true)
		} else if title != "Console" {
			r.out = r.b.failed(r.b.of(jest), r.file+" › "+title)
		}
		return mineAndNext
	case r.quoting && l.indent > 0:
		r.out.add(l.raw)
		return mineAndNext
	case strings.HasPrefix(l.raw, "Tests:  ") && strings.HasSuffix(l.raw, " total"):
		c := countsBefore(l.raw)
		r.b.of(jest).addTotal(c["passed"], c["failed"], c["skipped"]+c["todo"])
		return mine
	}
	r.quoting = false
	return notMine
}

// isScript is a cheap filter that lets most lines skip the regular expression.
func isScript(text string) bool {
	return strings.Contains(text, "js") || strings.Contains(text, "ts")
}

func (r *jestReader) end() error { return nil }

var vitestTotal = lazyregexp.MustCompile(`^Tests  (?:no tests|\d+ [a-z].* \(\d+\))$`)

// vitestReader reads Vitest, whose verbose reporter names every test.
type vitestReader struct {
	b       *builder
	started bool
	quoting bool
	out     *excerpt
}

func (r *vitestReader) read(l line) claim {
	switch {
	case strings.HasPrefix(l.text, "Tests  ") && vitestTotal.MatchString(l.text):
		c := countsBefore(l.text)
		r.b.of(vitest).addTotal(c["passed"], c["failed"], c["skipped"]+c["todo"])
		r.started, r.quoting = false, false
		return mine
	case strings.HasPrefix(l.text, "RUN  v"):
		r.started = true
		return mine
	case !r.started:
		return notMine
	case strings.HasPrefix(l.raw, " FAIL  "):
		name := l.raw[len(" FAIL  "):]
		if file, _, whole := strings.Cut(name, " [ "); whole && strings.HasSuffix(name, " ]") {
			r.out = r.b.fault(r.b.of(vitest), file, true)
		} else {
			r.out = r.b.failed(r.b.of(vitest), name)
		}
		r.quoting = true
	case strings.HasPrefix(l.text, "⎯"):
		r.out = nil
	case r.quoting:
		r.out.add(l.raw)
	case strings.HasPrefix(l.raw, " ✓ ") && strings.Contains(l.raw, " > "):
		name := l.text[len("✓ "):]
		if strings.HasSuffix(name, "ms") {
			name = name[:strings.LastIndexByte(name, ' ')]
		}
		r.b.test(r.b.of(vitest), name, pass)
	case strings.HasPrefix(l.raw, " ↓ ") && strings.Contains(l.raw, " > "):
		r.b.test(r.b.of(vitest), l.text[len("↓ "):], skip)
	default:
		return notMine
	}
	return mineAndNext
}

func (r *vitestReader) end() error { return nil }

var (
	mochaTotal   = lazyregexp.MustCompile(`^  (\d+) (?:(passing) \(\d+\w+\)|(pending|failing))$`)
	mochaFailure = lazyregexp.MustCompile(`^  \d+\) (.*)`)
)

// mochaReader reads Mocha's totals, and the list of failures after them.
type mochaReader struct {
	b       *builder
	listing bool
	// title gathers a failure's name, which has a line for each suite.
	title string
	out   *excerpt
}

func (r *mochaReader) read(l line) claim {
	if strings.HasPrefix(l.text, "Exception during run:") {
		r.b.fault(r.b.of(mocha), "loading the tests", true).add(l.text)
		return mine
	}
	if l.indent == 2 && isDigit(l.text[0]) {
		if m := mochaTotal.FindStringSubmatch(l.raw); m != nil && (m[2] != "" || r.b.suite(mocha).Totalled) {
			c := map[string]int{m[2] + m[3]: number(m[1])}
			r.b.of(mocha).addTotal(c["passing"], c["failing"], c["pending"])
			r.listing, r.out = m[3] == "failing", nil
			return mineAndNext
		}
		if m := mochaFailure.FindStringSubmatch(l.raw); m != nil && r.listing {
			r.title = ""
			r.extend(m[1])
			return mineAndNext
		}
	}
	switch {
	case !r.listing || l.indent == 0:
		r.listing = false
		return notMine
	case r.title != "":
		r.extend(l.text)
	default:
		r.out.add(l.raw)
	}
	return mineAndNext
}

func (r *mochaReader) extend(part string) {
	name, whole := strings.CutSuffix(r.title+" "+part, ":")
	if !whole && len(name) < maxName {
		r.title = name
		return
	}
	r.title = ""
	s := r.b.of(mocha)
	if strings.Contains(name, `" hook`) || strings.Contains(name, "Uncaught error outside test suite") {
		r.out = r.b.fault(s, name, true)
		s.Total.Failed = max(s.Total.Failed-1, 0)
	} else {
		r.out = r.b.test(s, name, fail)
	}
}

func (r *mochaReader) end() error { return nil }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
