package roster

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadJUnit reads JUnit XML reports as one run. It is an error if any is empty,
// malformed or cut short, or if together they have no tests.
func ReadJUnit(files ...io.Reader) (Roster, error) {
	b := newBuilder("")
	for _, file := range files {
		if err := (&junitReader{b: b, s: b.of(junitXML)}).read(file); err != nil {
			return Roster{}, fmt.Errorf("the JUnit report cannot be read (%w): check that the path names the runner's XML report, and that the runner ends normally", err)
		}
	}
	if s := b.suite(junitXML); len(s.Tests)+len(s.Faults) == 0 {
		return Roster{}, errors.New("the JUnit report has no tests: check that the runner finds them, and that nothing exits before they start")
	}
	return b.Roster, nil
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
	suites  []string
	current *junitCase
	quoting bool
}

func (r *junitReader) read(file io.Reader) error {
	d := xml.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	d.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return in, nil // its byte order mark had it decoded already
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(in), nil
	}
	for {
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF) && r.rooted:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it is empty, or not XML")
		case err != nil:
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if !r.rooted && t.Name.Local != "testsuites" && t.Name.Local != "testsuite" {
				return fmt.Errorf("its root is <%s>, not <testsuites> or <testsuite>", r.b.clean(t.Name.Local))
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
		r.suites = append(r.suites, r.b.clean(attribute(e, "name")))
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
	suites := r.suites[max(len(r.suites)-maxDepth, 0):]
	return strings.TrimPrefix(strings.Join(suites, " > ")+" > "+name, " > ")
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
