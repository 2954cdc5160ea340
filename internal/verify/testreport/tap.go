package testreport

import (
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	tapPlan      = lazyregexp.MustCompile(`^1\.\.(\d+)\s*(?:#.*)?$`)
	tapDirective = lazyregexp.MustCompile(`(?i)(?:^|\s)#\s*(?:skip|todo)`)
)

// tapReader reads TAP, with subtests. In plain output it needs no numbers or plan.
type tapReader struct {
	tree
	declared bool
	// point waits for its YAML block, which may show that it is a suite.
	point    *point
	yaml     bool
	comments excerpt
	formal   bool
	planned  bool
	plan     int
	points   int
	bailed   string
}

func (t *tapReader) read(l line) claim {
	if p := t.point; p != nil {
		switch {
		case l.indent > p.indent && (t.yaml || l.text == "---"):
			t.yaml = l.text != "..." || l.indent > p.indent+2
			p.suite = p.suite || l.text == "type: 'suite'"
			if p.outcome == fail && l.text != "---" && t.yaml {
				p.out.add(l.raw[p.indent:])
			}
			p.explained = true
			return mineAndNext
		case l.text[0] == '#' && !p.explained && !strings.HasPrefix(l.text, "# Subtest"):
			p.out.add(l.text)
			return mineAndNext
		}
		t.flush()
	}
	switch {
	case strings.HasPrefix(l.text, "# Subtest: "):
		t.enter(l.indent, l.text[len("# Subtest: "):])
	case l.text[0] == '#':
		t.comments.add(l.text)
		return notMine
	case strings.HasPrefix(l.text, "Bail out!"):
		t.bailed = t.b.clean(l.text)
	case strings.HasPrefix(l.raw, "1.."):
		m := tapPlan.FindStringSubmatch(l.raw)
		if m == nil {
			return notMine
		}
		t.plan += number(m[1])
		t.planned, t.formal = true, true
	default:
		return t.readPoint(l)
	}
	return mine
}

func (t *tapReader) readPoint(l line) claim {
	text, failed := strings.CutPrefix(l.text, "not ")
	text, ok := strings.CutPrefix(text, "ok")
	if !ok || text != "" && text[0] != ' ' {
		return notMine
	}
	text = strings.TrimLeft(text, " ")
	name := strings.TrimLeft(text, "0123456789")
	numbered := name != text && (name == "" || name[0] == ' ')
	if !numbered {
		name = text
	}
	p := &point{indent: l.indent, outcome: pass}
	if failed {
		p.outcome = fail
	}
	if strings.Contains(name, "#") {
		if at := tapDirective.FindStringIndex(name); at != nil {
			name, p.outcome = name[:at[0]], skip
		}
		name, _, _ = strings.Cut(name, " # time=")
	}
	if p.name = strings.TrimPrefix(strings.TrimSpace(name), "- "); p.name == "" {
		p.name = "test " + strings.TrimSpace(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))])
	}
	if failed && isTestFile(p.name) {
		p.out = t.comments // node prints a file's crash before its result
	}
	t.point, t.comments = p, excerpt{}
	t.formal = t.formal || numbered || failed
	if l.indent == 0 {
		t.points++
	}
	if !numbered && !failed {
		return notMine // a script's own "ok" may go with its own "FAIL"
	}
	return mineAndNext
}

func (t *tapReader) flush() {
	if t.point != nil {
		t.add(t.point)
		t.point, t.yaml = nil, false
	}
}

func (t *tapReader) end() error {
	t.flush()
	if t.points > 0 || t.plan > 0 || t.b.suites[tap] != nil {
		s := t.b.of(tap)
		s.Informal = !t.formal && !t.declared
		s.Unreported = max(t.plan-t.points, 0)
	}
	s := t.b.suite(tap)
	switch {
	case t.bailed != "":
		return fmt.Errorf("the TAP report gave up with %q: mend what stopped the tests", t.bailed)
	case t.points == 0 && !t.planned:
		return NoReportError("the output has no TAP tests: make the runner print TAP, as node --test --test-reporter=tap does")
	case t.points == 0 && t.plan == 0:
		return errors.New("the TAP report plans no tests: check that the runner finds them")
	case !t.planned:
		return errors.New("the TAP report has no plan, so it may be cut short: let the tests run to their end, and print a line such as 1..3")
	case t.plan != t.points:
		return fmt.Errorf("the TAP report plans %d tests and has %d: let the tests run to their end, or correct the plan", t.plan, t.points)
	case len(s.Tests)+len(s.Faults) == 0:
		return errors.New("the TAP report names files but no tests: check that they define tests, and that nothing exits before those start")
	}
	return nil
}
