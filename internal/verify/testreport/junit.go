package testreport

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// ReadJUnit reads JUnit XML reports as one run. It is an error if any is empty,
// malformed or cut short, or if together they have no tests.
func ReadJUnit(files ...io.Reader) (TestSet, error) {
	b := newBuilder("")
	for _, file := range files {
		if err := (&junitReader{b: b, s: b.of(junitXML)}).read(file); errors.Is(err, errTooMany) {
			return TestSet{}, err
		} else if err != nil {
			return TestSet{}, fmt.Errorf("the JUnit report cannot be read (%w): check that the path names the runner's XML report, and that the runner ends normally", err)
		}
	}
	if s := b.suite(junitXML); len(s.Tests)+len(s.Faults) == 0 {
		return TestSet{}, errors.New("the JUnit report has no tests: check that the runner finds them, and that nothing exits before they start")
	}
	return b.TestSet, nil
}

// IsOtherXML reports whether a file begins as XML that is no JUnit report, such as
// the summary that a runner leaves beside its reports.
func IsOtherXML(file io.Reader) bool {
	for d := newXMLDecoder(io.LimitReader(file, 64<<10)); ; {
		token, err := d.Token()
		if root, ok := token.(xml.StartElement); ok || err != nil {
			return ok && !isJUnitRoot(root)
		}
	}
}

func isJUnitRoot(e xml.StartElement) bool {
	return e.Name.Local == "testsuites" || e.Name.Local == "testsuite"
}

// A junitSuite is a <testsuite> that is being read.
type junitSuite struct {
	name            string
	counted, listed int // its own count of tests, and its entries so far
	tries           map[string]tries
}

type junitCase struct {
	class, name, message string
	outcome              tally
	out                  excerpt
}

type junitReader struct {
	b       *builder
	s       *suite
	rooted  bool
	suites  []junitSuite
	current *junitCase
	quoting bool
}

func (r *junitReader) read(file io.Reader) error {
	d := newXMLDecoder(file)
	for {
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF) && r.rooted:
			return nil
		case errors.Is(err, io.EOF):
			return NoReportError("it is empty, or not XML")
		case err != nil:
			return err
		case r.b.named > maxTests:
			return errTooMany
		}
		switch t := token.(type) {
		case xml.StartElement:
			if !r.rooted && !isJUnitRoot(t) {
				return NoReportError(fmt.Sprintf("its root is <%s>, not <testsuites> or <testsuite>", r.b.clean(t.Name.Local)))
			}
			r.rooted = true
			r.start(t)
		case xml.CharData:
			if r.quoting && r.current != nil {
				r.current.out.addText(string(t))
			}
		case xml.EndElement:
			r.end(t.Name.Local)
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (r *junitReader) start(e xml.StartElement) {
	switch c := r.current; e.Name.Local {
	case "testsuite":
		r.suites = append(r.suites, junitSuite{name: r.b.clean(attribute(e, "name")), counted: number(attribute(e, "tests")), tries: map[string]tries{}})
	case "testcase":
		r.current = &junitCase{class: attribute(e, "classname"), name: attribute(e, "name"), outcome: pass}
		if status := attribute(e, "status"); status == "notrun" || status == "disabled" || status == "skipped" {
			r.current.outcome = skip
		}
	case "skipped":
		// node gives a to-do test that fails both elements.
		if c != nil && (c.outcome == pass || attribute(e, "type") == "todo") {
			c.outcome = skip
		}
	case "failure", "error":
		if c == nil {
			r.b.fault(r.s, r.path("(outside any test)"), true).addText(attribute(e, "message"))
		} else if c.outcome != skip || e.Name.Local == "error" || attribute(e, "type") != "testCodeFailure" {
			c.outcome, c.message, r.quoting = fail, attribute(e, "message"), true
		}
	}
}

func (r *junitReader) end(element string) {
	switch element {
	case "testsuite":
		r.mergeTries(r.suites[len(r.suites)-1])
		r.suites = r.suites[:len(r.suites)-1]
	case "failure", "error":
		r.quoting = false
	case "testcase":
		if r.current != nil {
			r.record(r.current)
		}
		r.current = nil
	}
}

func (r *junitReader) path(name string) string {
	for _, suite := range slices.Backward(r.suites[max(len(r.suites)-maxDepth, 0):]) {
		name = suite.name + " > " + name
	}
	return strings.TrimPrefix(name, " > ")
}

func (r *junitReader) record(c *junitCase) {
	name := c.class + " > " + c.name
	switch c.class {
	case "", "test": // node gives every test the class "test"
		name = r.path(c.name)
	case c.name:
		name = c.name
	}
	var out *excerpt
	switch {
	case c.outcome != skip && isTestFile(name):
		out = r.b.file(r.s, name, c.outcome, c.out.String())
	case c.outcome == fail && c.failedToLoad():
		out = r.b.fault(r.s, name, true)
	case strings.HasPrefix(c.message, "failed on teardown"): // pytest lists the test twice
		out = r.b.failed(r.s, name)
	default:
		out = r.b.test(r.s, name, c.outcome)
		r.countTry(r.b.clean(name), c.outcome)
	}
	if out != nil {
		text := c.out.String()
		if first, _, _ := strings.Cut(c.message, "\n"); !strings.Contains(text, first) {
			out.addText(c.message)
		}
		out.addText(text)
	}
}

func (c *junitCase) failedToLoad() bool {
	all := c.class + " " + c.name + " " + c.message
	for _, sign := range []string{
		"collection failure", "._FailedTest", "initializationError", "Test suite failed to run", "[build failed]", "[setup failed]",
	} {
		if strings.Contains(all, sign) {
			return true
		}
	}
	return c.name == "" || c.name == "TestMain" || c.name == c.class && javaClass.MatchString(c.name)
}
