package testreport

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

type goEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
}

var goActions = map[string]tally{"pass": pass, "fail": fail, "skip": skip}

// goJSON reads go test -json.
type goJSON struct {
	b         *builder
	open      map[string]*goPackage
	builds    map[string]*excerpt
	seen      bool
	malformed error
}

func newGoJSON(b *builder) *goJSON {
	return &goJSON{b: b, open: map[string]*goPackage{}, builds: map[string]*excerpt{}}
}

func (g *goJSON) read(l line) claim {
	if l.text[0] != '{' {
		// Before Go 1.24, a build failure was not an event.
		if pkg, ok := strings.CutPrefix(l.raw, "FAIL\t"); ok && g.seen && strings.HasSuffix(pkg, " failed]") {
			pkg, _, _ = strings.Cut(pkg, " ")
			newGoPackage().record(g.b, pkg, failedPackage)
		}
		return notMine
	}
	if !strings.Contains(l.text, `"Action":`) {
		return notMine
	}
	e, ok := quickEvent(l.text)
	if !ok {
		var full goEvent
		if err := json.Unmarshal([]byte(l.text), &full); err != nil {
			if len(l.raw) < maxLine && g.malformed == nil {
				g.malformed = err
			}
			return notMine
		}
		e = full
	}
	switch {
	case e.Action == "build-output":
		if g.builds[e.ImportPath] == nil && len(g.builds) < keptOutputs {
			g.builds[e.ImportPath] = &excerpt{}
		}
		g.builds[e.ImportPath].addText(e.Output)
	case e.Package == "" && !strings.HasPrefix(e.Test, "Test") && !g.seen:
		return notMine // some other program's log
	default:
		g.event(e)
	}
	return mine
}

// quickEvent reads the commonest events, which hold nothing but a test's name
// and perhaps its output, several times faster than encoding/json.
func quickEvent(text string) (e goEvent, ok bool) {
	_, text, _ = strings.Cut(text, `"Action":"`)
	e.Action, text, _ = strings.Cut(text, `","Package":"`)
	e.Package, text, _ = strings.Cut(text, `","Test":"`)
	e.Test, text, ok = strings.Cut(text, `"`)
	if !ok || strings.ContainsAny(e.Package, `"\`) || strings.Contains(e.Test, `\`) || !strings.HasSuffix(text, "}") {
		return e, false
	}
	if quoted, found := strings.CutPrefix(text, `,"Output":`); found {
		var err error
		e.Output, err = strconv.Unquote(quoted[:len(quoted)-1])
		return e, err == nil
	}
	return e, text == "}" || strings.HasPrefix(text, `,"Elapsed":`) && strings.Count(text, `"`) == 2
}

func (g *goJSON) event(e goEvent) {
	outcome, ends := goActions[e.Action]
	if !ends && e.Action != "start" && e.Action != "run" && e.Action != "output" {
		return
	}
	g.seen = true
	p := g.open[e.Package]
	if p == nil {
		p = newGoPackage()
		g.open[strings.Clone(e.Package)] = p
	}
	switch {
	case e.Action == "run":
		p.start(e.Test)
	case e.Action == "output" && e.Test == "":
		p.note(strings.TrimSuffix(e.Output, "\n"))
		p.out.addText(e.Output)
	case e.Action == "output":
		if text := strings.TrimLeft(e.Output, " "); !strings.HasPrefix(text, "=== ") && !strings.HasPrefix(text, "--- FAIL: ") {
			p.running[e.Test].addText(e.Output)
		}
	case ends && e.Test != "":
		p.result(e.Test, outcome)
	case ends:
		if build := g.builds[e.FailedBuild]; build != nil {
			p.out = *build
		}
		p.record(g.b, e.Package, map[tally]verdict{pass: passedPackage, fail: failedPackage, skip: noTestFiles}[outcome])
		delete(g.open, e.Package)
	}
}

func (g *goJSON) end() error {
	unfinished := sortedKeys(g.open)
	for _, pkg := range unfinished {
		g.open[pkg].record(g.b, pkg, failedPackage)
	}
	passed, failed, skipped := g.b.Counts()
	switch {
	case g.malformed != nil:
		return fmt.Errorf("the Go report has a malformed event (%w): let nothing else write to the output of go test -json", g.malformed)
	case !g.seen:
		return NoReportError("the output has no Go test events: run go test with -json, and let it print to the check's output")
	case len(unfinished) > 0:
		return fmt.Errorf("the Go report is cut short in package %q: let go test run to its end, and do not trim its output", g.b.clean(unfinished[0]))
	case passed+failed+skipped == 0:
		return errors.New("the Go report has no tests: check the packages and the -run pattern, and that nothing exits before the tests start")
	}
	return nil
}
