package testreport

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// verdict is how a Go package ended.
type verdict string

const (
	passedPackage verdict = "ok"
	failedPackage verdict = "fail"
	noTestFiles   verdict = "no files"
	noTestsToRun  verdict = "no tests"
)

// goPackage collects a package's tests until its verdict line, which in plain output is the first to name the
// package.
type goPackage struct {
	running  map[string]*excerpt
	results  map[string]tally
	failures map[string]*excerpt
	out      excerpt
	finished bool // the test binary printed its own PASS or FAIL
	noTests  bool
}

func newGoPackage() *goPackage {
	return &goPackage{running: map[string]*excerpt{}, results: map[string]tally{}, failures: map[string]*excerpt{}}
}

func (p *goPackage) start(name string) {
	if !strings.HasPrefix(name, "Benchmark") { // a benchmark prints no result line
		p.running[strings.Clone(name)] = &excerpt{}
	}
}

// result ends a test, and returns where the rest of its output goes.
func (p *goPackage) result(name string, outcome tally) *excerpt {
	name = strings.Clone(name)
	out := p.running[name]
	delete(p.running, name)
	p.results[name] = p.results[name].plus(outcome)
	if outcome != fail || len(p.failures) >= 2*keptOutputs {
		return nil
	}
	if out == nil {
		out = &excerpt{}
	}
	p.failures[name] = out
	return out
}

// note reads a line that belongs to no test.
func (p *goPackage) note(text string) {
	switch {
	case text == "FAIL" || strings.HasSuffix(text, "PASS"): // a test's output may lack a final newline
		p.finished = true
	case strings.HasSuffix(text, "no tests to run]"):
		p.noTests = true
	}
}

func (p *goPackage) record(b *builder, pkg string, v verdict) {
	s := b.ofPackage(goTest, pkg)
	for _, name := range sortedKeys(p.running) {
		if p.finished && v == passedPackage {
			p.result(name, pass) // its result was lost in other output
		} else {
			p.result(name, fail).add("(the test started and never ended)")
		}
	}
	for name, t := range p.results {
		name = b.clean(name)
		s.Tests[name] = s.Tests[name].plus(t)
	}
	for _, name := range sortedKeys(p.failures) {
		if text := p.failures[name].String(); text != "" {
			b.output(s, b.clean(name)).addText(text)
		}
	}
	if v == failedPackage && s.named().Failed == 0 {
		b.fault(s, "", true).addText(p.out.String())
	}
	if v == passedPackage && p.noTests {
		v = noTestsToRun
	}
	// A command may test a package twice, say once only for its benchmarks.
	rank := []verdict{noTestFiles, noTestsToRun, passedPackage, failedPackage}
	if slices.Index(rank, v) > slices.Index(rank, s.Verdict) {
		s.Verdict = v
	}
	s.Finished = s.Finished || p.finished
}

var (
	goOutcomes = map[string]tally{"PASS": pass, "FAIL": fail, "SKIP": skip}
	goVerdicts = map[string]verdict{"ok  ": passedPackage, "FAIL": failedPackage, "?   ": noTestFiles}
	goVerdict  = lazyregexp.MustCompile(`^(ok  |FAIL|\?   )\t(\S+)(?:\t\d+\.\d+s|\t\(cached\)|[\t ]\[[a-z ]+\])`)
)

// goText reads go test without -json.
type goText struct {
	b   *builder
	pkg *goPackage
	out *excerpt
	// quoting is set after a failure, whose log is indented.
	quoting bool
}

func (g *goText) read(l line) claim {
	if g.pkg == nil {
		g.pkg = newGoPackage()
	}
	p := g.pkg
	if strings.HasSuffix(l.text, "s)") && g.result(l) {
		return mineAndNext
	}
	if verb, name, ok := goMarker(l.raw); ok {
		if verb == "RUN" {
			p.start(name)
		}
		g.out, g.quoting = p.running[name], true
		return mineAndNext
	}
	if len(l.raw) > 5 && l.raw[4] == '\t' {
		if m := goVerdict.FindStringSubmatch(l.raw); m != nil {
			p.note(l.raw)
			p.record(g.b, m[2], goVerdicts[m[1]])
			*g = goText{b: g.b}
			return mine
		}
	}
	p.note(l.raw)
	switch {
	case l.raw == "FAIL" || l.raw == "PASS":
		g.out, g.quoting = nil, false
	case g.out != nil:
		g.out.add(l.raw)
	case strings.Contains(l.raw, ".go:"):
		p.out.add(l.raw) // a compiler's error
	}
	if g.quoting = g.quoting && (l.indent > 0 || len(p.running) > 0); g.quoting {
		return mineAndNext
	}
	return notMine
}

// result reads "--- PASS: TestName (0.00s)", which may follow output that lacks a final newline.
func (g *goText) result(l line) bool {
	i := strings.LastIndex(l.text, "--- ")
	if i < 0 {
		return false
	}
	word, rest, _ := strings.Cut(l.text[i+4:], ": ")
	name, _, timed := strings.Cut(rest, " (")
	outcome, known := goOutcomes[word]
	if !known || !timed {
		return false
	}
	// A test's log may quote the results of other tests, but is indented.
	if _, running := g.pkg.running[name]; !running && l.indent > 0 {
		if top, _, sub := strings.Cut(name, "/"); !sub || g.pkg.results[top] == (tally{}) {
			return false
		}
	}
	g.out, g.quoting = g.pkg.result(name, outcome), true
	return true
}

// goMarker reads a line such as "=== RUN   TestName".
func goMarker(raw string) (verb, name string, ok bool) {
	if len(raw) < 11 || !strings.HasPrefix(raw, "=== ") {
		return "", "", false
	}
	switch raw[4:10] {
	case "RUN   ", "PAUSE ", "CONT  ", "NAME  ":
		return strings.TrimSpace(raw[4:10]), raw[10:], true
	}
	return "", "", false
}

// end records a test binary that ran without the go command.
func (g *goText) end() error {
	if p := g.pkg; p != nil && len(p.results)+len(p.running) > 0 {
		p.record(g.b, "", "")
		// Without -v it names only failures, and may have printed just PASS.
		s := g.b.of(goTest)
		s.Informal = s.named().Passed == 0
	}
	return nil
}
