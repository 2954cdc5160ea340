package testreport

import (
	"path"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// point is one result in a tree of tests.
type point struct {
	name      string
	indent    int
	outcome   tally
	suite     bool
	explained bool
	out       excerpt
}

// level is a test or suite whose result is still to come.
type level struct {
	name   string
	indent int
}

// tree records nested results, where children come before their parent and are
// indented. Only leaves are tests.
type tree struct {
	b      *builder
	runner string
	open   []level
	// last is the indentation of the last result, and failedAt that of the last
	// failure that its parent has yet to report.
	last, failedAt int
}

const maxDepth = 32

func (t *tree) leave(indent int) {
	for len(t.open) > 0 && t.open[len(t.open)-1].indent >= indent {
		t.open = t.open[:len(t.open)-1]
	}
}

func (t *tree) enter(indent int, name string) {
	if t.leave(indent); len(t.open) < maxDepth {
		t.open = append(t.open, level{t.b.clean(name), indent})
	}
}

func (t *tree) add(p *point) {
	s := t.b.of(t.runner)
	announced := len(t.open) > 0 && t.open[len(t.open)-1].indent >= p.indent
	parent := t.last > p.indent && (announced || p.indent == 0 && t.last >= 4)
	childFailed := t.failedAt > p.indent
	t.last = p.indent
	if p.outcome == fail || childFailed {
		t.failedAt = p.indent
	}
	t.leave(p.indent)
	name := ""
	for _, l := range t.open {
		name += l.name + " > "
	}
	name += p.name
	var out *excerpt
	switch {
	case parent || p.suite:
		if p.outcome == fail && !childFailed {
			out = t.b.fault(s, name, !parent)
		}
	case p.indent == 0 && p.outcome != skip && isTestFile(name):
		out = t.b.file(s, name, p.outcome, p.out.String())
	default:
		out = t.b.test(s, name, p.outcome)
	}
	if out != nil {
		out.addText(p.out.String())
	}
}

var scriptName = lazyregexp.MustCompile(`^(?:\S*(?:test|spec|/)\S*|[/…].*)\.[cm]?[jt]sx?$`)

// isTestFile recognises the entry that node --test makes for a file that
// crashed or reported nothing.
func isTestFile(name string) bool {
	return strings.Contains(path.Ext(name), "s") && scriptName.MatchString(name) // the first test only saves time
}

// file records such an entry. A file that failed on an assertion may be a plain
// script, which reports no tests when it passes either.
func (b *builder) file(s *suite, name string, outcome tally, text string) *excerpt {
	if outcome == fail {
		return b.fault(s, name, !strings.Contains(text, "AssertionError") && !strings.Contains(text, "ERR_ASSERTION"))
	}
	s.Hollow[b.clean(name)] = true
	return nil
}

var specMarks = map[string]tally{"✔ ": pass, "✖ ": fail, "﹣ ": skip, "⚠ ": skip, "▶ ": {}}

// specReader reads the spec reporter of node --test.
type specReader struct {
	tree
	// recap is set in the closing list, which repeats the failures.
	recap    bool
	out      *excerpt
	asserted bool
}

func (r *specReader) read(l line) claim {
	if r.recap && (l.indent > 0 || strings.HasPrefix(l.text, "test at ")) {
		if l.indent > 0 {
			r.out.add(l.raw)
		}
		return mineAndNext
	}
	if l.text[0] < 0x80 || len(l.text) < 5 {
		r.recap = false
		r.asserted = r.asserted || strings.HasPrefix(l.text, "AssertionError")
		return notMine
	}
	mark := l.text[:4]
	outcome, known := specMarks[mark]
	name, rest, timed := cutDuration(l.text[4:])
	switch {
	case !known:
		return notMine
	case l.text == "✖ failing tests:":
		r.recap = true
		return mineAndNext
	case r.recap && outcome == fail:
		r.out = r.outputOf(r.b.clean(name))
		return mineAndNext
	case !timed && mark == "▶ ":
		r.enter(l.indent, name)
	case !timed:
		return notMine
	default:
		p := &point{name: name, indent: l.indent, outcome: outcome, suite: mark == "▶ "}
		if strings.HasPrefix(rest, " #") {
			p.outcome = skip
		}
		if r.asserted && isTestFile(name) {
			p.out.add("AssertionError")
		}
		r.add(p)
		r.asserted = false
	}
	r.recap = false
	return mine
}

// outputOf finds a failure by its own name, without those of its suites.
func (r *specReader) outputOf(leaf string) *excerpt {
	for _, name := range sortedKeys(r.b.outputs) {
		if out := r.b.outputs[name]; len(out.head) == 0 && (name == leaf || strings.HasSuffix(name, " > "+leaf)) {
			return out
		}
	}
	return nil
}

// cutDuration cuts around " (1.234ms)". Mocha's durations have no fraction.
func cutDuration(text string) (name, rest string, ok bool) {
	end := strings.LastIndex(text, "ms)")
	start := strings.LastIndex(text[:max(end, 0)], " (")
	if start < 0 || strings.Trim(text[start+2:end], "0123456789") != "." {
		return text, "", false
	}
	return text[:start], text[end+3:], true
}

func (r *specReader) end() error { return nil }
