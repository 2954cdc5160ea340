package testreport

import (
	"slices"
	"strings"
)

// Missing returns the tests that ran at the baseline and now are skipped or
// never report. n exceeds len(names) where only totals are known.
//
// For plain output, ask VerboseFlag first, and if it answers, call Missing on the
// second run only: Missing trusts the verdict of a Go package that names no test.
func (r TestSet) Missing(baseline TestSet) (names []string, n int) {
	// A Go package may run no tests if other packages do, or if the command filters tests.
	excused := r.anyGo(ranTests) || baseline.anyGo(func(s *suite) bool { return ranTests(s) || s.Verdict == noTestsToRun })
	for _, key := range baseline.trusted() {
		was, now := baseline.suites[key], r.counterpart(baseline, key)
		var gone []string
		var count int
		switch was.Runner {
		case goTest:
			gone = missingGo(was, now, excused)
		case homeMade:
			gone, count = missingHomeMade(was, now, r.saysNothingNew(baseline))
		default:
			gone, count = missingTests(was, now)
		}
		for _, name := range gone {
			names = append(names, was.label(name))
		}
		n += max(count, len(gone))
	}
	return names, n
}

// VerboseFlag returns an environment variable, and a flag to append to it, when
// this output cannot show whether the baseline's tests ran and a second run
// with that flag would. Without -v, go test prints the same line for a package
// that passed, skipped everything, or exited in init.
func (r TestSet) VerboseFlag(baseline TestSet) (variable, flag string) {
	for key, was := range baseline.suites {
		now := r.counterpart(baseline, key)
		if now.Verdict == passedPackage && len(now.Tests) == 0 && (was.named().ran() > 0 || was.Verdict == failedPackage) {
			// The go command's other verbs ignore this spelling, unlike -v.
			return "GOFLAGS", "-test.v=true"
		}
	}
	return "", ""
}

func (r TestSet) anyGo(is func(*suite) bool) bool {
	for _, s := range r.suites {
		if s.Runner == goTest && is(s) {
			return true
		}
	}
	return false
}

func ranTests(s *suite) bool {
	return s.named().ran() > 0 || s.Verdict == passedPackage && len(s.Tests) == 0
}

// missingGo compares one package. The name "" stands for all of it.
func missingGo(was, now *suite, excused bool) (names []string) {
	if now.Verdict == passedPackage && now.Finished && len(now.Tests) == 0 {
		return nil // it reached PASS, but was not verbose
	}
	for _, name := range was.names() {
		t, reported := now.Tests[name]
		subtest := strings.Contains(name, "/")
		if was.Tests[name].ran() > 0 && t.ran() == 0 && (reported || !subtest) {
			names = append(names, name)
		}
	}
	var gone bool
	switch {
	case len(names) > 0:
	case was.Verdict == failedPackage:
		pattern := strings.HasPrefix(was.Package, ".") || strings.Contains(was.Package, "...")
		finished := now.Finished || now.Verdict == noTestsToRun
		gone = !pattern && now.Verdict != noTestFiles && (!finished || !excused)
	case was.Verdict == passedPackage && len(was.Tests) == 0:
		gone = now.Verdict != passedPackage && now.Verdict != failedPackage
	}
	if gone {
		return []string{""}
	}
	return names
}

func missingTests(was, now *suite) (names []string, n int) {
	ran := now.counts().ran()
	if !was.Quiet {
		n = was.counts().ran() - ran
	}
	allNamed := now.named().ran() >= ran
	for _, name := range was.names() {
		w, t := was.Tests[name], now.Tests[name]
		if t.ran() >= w.ran() {
			continue
		}
		// Only cargo's test names are certain to contain no run-time values. A doc test's name is a line number, which can
		// move.
		exact := was.Runner == cargo && !strings.Contains(name, " - ")
		if t.Skipped > w.Skipped || allNamed && (exact && !movedModule(name, was, now) || n > 0) {
			names = append(names, name)
		}
	}
	// A runner that ends without a total may have run tests that it did not show.
	nothing := ran == 0 && was.counts().ran() == 0 && !was.Quiet && (!now.Finished || now.Totalled)
	for _, name := range was.faults() {
		hidTests := was.Faults[name]
		if hidTests && now.Hollow[name] || nothing && (hidTests || now.counts().Skipped > 0) {
			names = append(names, name)
		}
	}
	return names, max(n, now.Unreported)
}

// movedModule reports whether a Rust test ran under a new path, its module having been renamed.
func movedModule(name string, was, now *suite) bool {
	_, rest, nested := strings.Cut(name, "::")
	if !nested {
		return false
	}
	last := rest[strings.LastIndex(rest, ":")+1:]
	for other, t := range now.Tests {
		if _, old := was.Tests[other]; !old && t.ran() > 0 && strings.HasSuffix(other, "::"+last) {
			return true
		}
	}
	return false
}

// missingHomeMade compares the output of a project's own test script. It requires only what a passing run would
// print.
func missingHomeMade(was, now *suite, silent bool) (names []string, n int) {
	before, after := was.named(), now.named()
	n = max(0, before.Passed+len(was.Steady)-after.ran())
	for _, name := range was.names() {
		w, t := was.Tests[name], now.Tests[name]
		_, steady := slices.BinarySearch(was.Steady, name)
		if t.ran() == 0 && (n > 0 && (w.Passed > 0 || steady) || w.ran() > 0 && t.Skipped > w.Skipped) {
			names = append(names, name)
		}
	}
	// A script may print "all good" in place of its total. The baseline's total is therefore required only if this run
	// prints a total too, or prints nothing in its place.
	switch {
	case !was.Totalled:
	case now.Totalled:
		// One test may fail several times, but it passes only once.
		n = max(n, was.Total.Passed+min(was.Total.Failed, 1)-now.Total.ran())
	case silent || was.Total.Failed == 0:
		n = max(n, was.Total.ran()-after.ran())
	}
	return names, n
}

// saysNothingNew reports whether the baseline printed every line of this run.
func (r TestSet) saysNothingNew(baseline TestSet) bool {
	return len(r.lines) < keptLines && !slices.ContainsFunc(r.lines, func(line uint32) bool {
		return !slices.Contains(baseline.lines, line)
	})
}
