package testreport

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	pytestTotal    = lazyregexp.MustCompile(`^(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?)(?:, \d+ [a-z ]+)*) in \d+\.\d+(?:s| seconds)(?: \([\d:]+\))?$`)
	pytestOutcomes = map[string]tally{"PASSED": pass, "XPASS": pass, "FAILED": fail, "ERROR": fail, "SKIPPED": skip, "XFAIL": skip}
)

// pytestReader reads pytest at any verbosity.
type pytestReader struct {
	b *builder
	// section is the heading of the part that is being read.
	section string
	// bodies holds the failures' outputs by heading, until the summary names them.
	bodies map[string]*excerpt
	out    *excerpt
	// setups counts tests that failed in setup. Other errors are not tests, and
	// nor are failed subtests, though the total counts them.
	setups, subtests int
	collected        int
	reported         int
}

func (r *pytestReader) read(l line) claim {
	text, ruled := l.raw, strings.HasPrefix(l.raw, "=") && strings.HasSuffix(l.raw, "=")
	if ruled {
		text = strings.Trim(text, "= ")
	}
	if text != "" && (isDigit(text[0]) || text[0] == 'n') && strings.Contains(text, " in ") && pytestTotal.MatchString(text) {
		c := countsBefore(text)
		r.b.of(pytest).addTotal(c["passed"]+c["xpassed"], c["failed"]-r.subtests+r.setups, c["skipped"]+c["xfailed"])
		r.b.of(pytest).Quiet = false
		if r.b.suite(pytest).Total.Failed == 0 && c["error"]+c["errors"] > len(r.b.suite(pytest).Faults) {
			r.b.fault(r.b.of(pytest), "errors outside tests", false)
		}
		*r = pytestReader{b: r.b}
		return mine
	}
	if ruled && (text == "FAILURES" || text == "ERRORS" || text == "short test summary info" || text == "test session starts") {
		r.section, r.out = text, nil
		return mineAndNext
	}
	switch {
	case r.section == "FAILURES" || r.section == "ERRORS":
		r.body(l.raw)
		return mineAndNext
	case r.section == "short test summary info":
		return r.summary(l.raw)
	case strings.HasPrefix(l.raw, "ImportError while loading conftest"):
		r.b.fault(r.b.of(pytest), "conftest.py", true).add(l.raw)
		return mine
	case r.section != "" && strings.Contains(l.raw, "collected "):
		c := countsBefore(l.raw)
		r.collected = c["item"] + c["items"] - c["deselected"]
	case r.section != "" && strings.Contains(l.raw, "::"):
		return r.verbose(l.raw)
	case r.section == "" && strings.HasSuffix(l.raw, "[100%]") && l.raw[0] == '.':
		s := r.b.of(pytest)
		s.Finished, s.Quiet = true, !s.Totalled
	}
	return notMine
}

func (r *pytestReader) body(raw string) {
	heading := strings.Trim(raw, "_")
	if !strings.HasPrefix(raw, "_") || !strings.HasSuffix(raw, " _") && !strings.HasSuffix(raw, "__") || strings.Trim(heading, "_ ") == "" {
		r.out.add(raw)
		return
	}
	heading = strings.TrimSpace(heading)
	if file, ok := strings.CutPrefix(heading, "ERROR collecting "); ok {
		r.out = r.b.fault(r.suite(), file, true)
		return
	}
	heading, setup := strings.CutPrefix(heading, "ERROR at setup of ")
	if setup {
		r.setups++
	}
	if r.bodies == nil {
		r.bodies = map[string]*excerpt{}
	}
	if r.out = nil; len(r.bodies) < keptOutputs {
		r.out = &excerpt{}
		r.bodies[strings.Clone(heading)] = r.out
	}
}

// suite returns pytest's suite, which is Quiet until a total is read, because pytest -qq prints none.
func (r *pytestReader) suite() *suite {
	s := r.b.of(pytest)
	s.Quiet = !s.Totalled
	return s
}

func (r *pytestReader) summary(raw string) claim {
	word, rest, _ := strings.Cut(raw, " ")
	name, reason, _ := strings.Cut(rest, " - ")
	switch {
	case strings.HasPrefix(word, "SUBFAIL"):
		r.subtests++
	case word == "ERROR" && !strings.Contains(name, "::"):
		r.b.fault(r.suite(), name, true)
	case word == "ERROR" || word == "FAILED":
		out := r.b.failed(r.suite(), name)
		_, heading, _ := strings.Cut(name, "::")
		if body := r.bodies[strings.ReplaceAll(heading, "::", ".")]; body != nil {
			reason = body.String()
		}
		out.addText(reason)
	default:
		return notMine
	}
	return mineAndNext
}

// verbose reads "file::name PASSED [ 50%]".
func (r *pytestReader) verbose(raw string) claim {
	for rest := raw; ; {
		var ok bool
		if _, rest, ok = strings.Cut(rest, " "); !ok {
			return notMine
		}
		word, _, _ := strings.Cut(rest, " ")
		name := raw[:len(raw)-len(rest)]
		if outcome, known := pytestOutcomes[word]; known && strings.Contains(name, "::") {
			r.b.test(r.b.of(pytest), name, outcome)
			r.reported++
			return mine
		}
	}
}

func (r *pytestReader) end() error {
	if r.collected > r.reported { // and no total followed
		r.b.of(pytest).Unreported = r.collected - r.reported
	}
	return nil
}
