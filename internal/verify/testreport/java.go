package testreport

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	surefireFailure = lazyregexp.MustCompile(`^(\S.*?) +(?:-- )?Time elapsed: .*<<< (?:FAILURE|ERROR)!$`)
	junit4OK        = lazyregexp.MustCompile(`^OK \((\d+) tests?\)$`)
	junit4Failure   = lazyregexp.MustCompile(`^\d+\) (.+)`)
	junit5Total     = lazyregexp.MustCompile(`^\[ +(\d+) tests (successful|failed|skipped|aborted) +\]$`)
	junit5Failure   = lazyregexp.MustCompile(`^MethodSource \[className = '(.*?)', methodName = '(.*?)'`)
	gradleTotal     = lazyregexp.MustCompile(`^\d+ tests? completed, \d+ failed`)
	// javaClass is a name without a method: a failure in the class's own setup.
	javaClass = lazyregexp.MustCompile(`^(?:[a-z_]\w*\.)*[A-Z][\w$]*$`)
)

// javaReader reads Maven's Surefire, the JUnit 4 and 5 consoles, and Gradle.
type javaReader struct {
	b   *builder
	out *excerpt
	// listing is set in JUnit 4's list of failures.
	listing bool
	// standIns counts the faults that the next total includes as failed tests. classes counts those that JUnit 4
	// includes as failures but not as tests.
	standIns, classes int
	// banner and tree record output that Surefire and JUnit 5 print even when every test passes.
	banner, tree bool
}

func (r *javaReader) read(l line) claim {
	text := l.text
	if text[0] == '[' {
		if strings.HasSuffix(text, " ]") && r.junit5Total(text) {
			return mine
		}
		_, text, _ = strings.Cut(text, "] ") // Maven's level
	}
	switch {
	case text == "":
		return notMine
	case strings.HasSuffix(text, "T E S T S"):
		r.banner = true
	case strings.HasPrefix(text, "Tests run: "):
		r.total(text)
	case strings.HasSuffix(text, "!") && surefireFailure.MatchString(text):
		r.failure(surefire, surefireFailure.FindStringSubmatch(text)[1])
	case strings.HasPrefix(text, "OK (") && junit4OK.MatchString(text):
		r.b.of(junit4).addTotal(number(junit4OK.FindStringSubmatch(text)[1]), 0, 0)
	case strings.HasPrefix(text, "There w") && (strings.HasSuffix(text, " failure:") || strings.HasSuffix(text, " failures:")):
		r.listing = true
	case r.listing && isDigit(text[0]) && junit4Failure.MatchString(text):
		r.failure(junit4, junit4Failure.FindStringSubmatch(text)[1])
	case strings.HasPrefix(text, "├─ JUnit ") || strings.HasPrefix(text, "└─ JUnit ") || strings.HasPrefix(text, "+-- JUnit ") || strings.HasPrefix(text, "'-- JUnit "):
		r.tree = true
	case strings.HasPrefix(text, "MethodSource [") && junit5Failure.MatchString(text):
		m := junit5Failure.FindStringSubmatch(text)
		r.out = r.b.test(r.b.of(junit5), m[1]+"."+m[2], fail)
	case strings.HasSuffix(text, " FAILED") && strings.Contains(text, " > "):
		r.out = r.b.failed(r.b.of(gradle), strings.TrimSuffix(text, " FAILED"))
	case isDigit(text[0]) && strings.Contains(text, " completed, ") && gradleTotal.MatchString(text):
		c := countsBefore(text)
		r.b.of(gradle).addTotal(c["test"]+c["tests"]-c["failed"]-c["skipped"], c["failed"], c["skipped"])
		r.out = nil
	default:
		if l.text[0] == '[' || text == "FAILURES!!!" {
			r.out = nil
		}
		r.out.add(l.raw)
		return notMine
	}
	return mine
}

func (r *javaReader) failure(runner, name string) {
	s := r.b.of(runner)
	switch class := javaClass.MatchString(name); {
	case class && runner == junit4:
		r.classes++
		r.out = r.b.fault(s, name, true)
	case class || strings.Contains(name, "initializationError"):
		r.standIns++
		r.out = r.b.fault(s, name, true)
	default:
		r.out = r.b.failed(s, name)
	}
}

func (r *javaReader) total(text string) {
	r.out = nil
	if strings.Contains(text, "Time elapsed") {
		return // one class, which the module's total includes
	}
	c := countsAfter(text)
	runner := junit4
	if _, ok := c["Skipped"]; ok {
		runner = surefire
	}
	failed := c["Failures"] + c["Errors"] - r.classes
	ran := c["Tests run"] - c["Skipped"]
	failed = min(failed, ran)
	r.b.of(runner).addTotal(ran-failed, failed-r.standIns, c["Skipped"])
	r.standIns, r.classes, r.listing = 0, 0, false
}

func (r *javaReader) junit5Total(text string) bool {
	m := junit5Total.FindStringSubmatch(text)
	if m != nil {
		c := map[string]int{m[2]: number(m[1])}
		r.b.of(junit5).addTotal(c["successful"], c["failed"], c["skipped"]+c["aborted"])
		r.out = nil
	}
	return m != nil
}

func (r *javaReader) end() error {
	for runner, quiet := range map[string]bool{surefire: !r.banner, junit5: !r.tree, gradle: true} {
		if s := r.b.suites[runner]; s != nil {
			s.Quiet = quiet
		}
	}
	return nil
}
