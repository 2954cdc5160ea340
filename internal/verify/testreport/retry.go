package testreport

import "maps"

// tries are the entries that one name has in a JUnit suite. Gradle, gotestsum and
// pytest write one for each try of a test, and others one for each test of that name.
type tries struct{ all, last tally }

func (r *junitReader) countTry(name string, outcome tally) {
	if len(r.suites) == 0 {
		return
	}
	suite := &r.suites[len(r.suites)-1]
	if suite.listed++; outcome != skip {
		suite.tries[name] = tries{suite.tries[name].all.plus(outcome), outcome}
	}
}

// mergeTries leaves one outcome, the last, for each test that a suite ran again.
// Entries are taken for tries if one failed, or if the suite lists more than it counts.
func (r *junitReader) mergeTries(suite junitSuite) {
	for name, t := range suite.tries {
		if t.all.ran() < 2 || t.all.Failed == 0 && (suite.counted == 0 || suite.listed <= suite.counted) {
			continue
		}
		if t.last == pass && t.all.Failed > 0 {
			t.last.retried = 1
		}
		r.s.Tests[name] = r.s.Tests[name].plus(tally{Passed: -t.all.Passed, Failed: -t.all.Failed}).plus(t.last)
	}
}

// WithoutRetries returns the set with each test that failed and then passed counted as failed. Use it when the
// exit status shows that the two entries were different tests.
func (r TestSet) WithoutRetries() TestSet {
	if r.suites[junitXML] == nil {
		return r
	}
	s := *r.suites[junitXML]
	s.Tests = maps.Clone(s.Tests)
	for name, t := range s.Tests {
		s.Tests[name] = t.plus(tally{Passed: -t.retried, Failed: t.retried, retried: -t.retried})
	}
	r.suites = map[string]*suite{junitXML: &s}
	return r
}
