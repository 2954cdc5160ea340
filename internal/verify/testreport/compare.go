package testreport

import "slices"

// StillFails returns what failed at the baseline and is shown failing again.
func (r TestSet) StillFails(baseline TestSet) []string {
	var names []string
	for _, key := range baseline.trusted() {
		was, now := baseline.suites[key], r.counterpart(baseline, key)
		for _, name := range now.faults() {
			if _, ok := was.Faults[name]; ok {
				names = append(names, now.label(name))
			}
		}
		failing := now.failing()
		for _, name := range failing {
			if was.Tests[name].Failed > 0 {
				names = append(names, now.label(name))
			}
		}
		if n := min(was.counts().Failed, now.counts().Failed); n > 0 && len(failing) == 0 {
			names = append(names, now.unnamed(n))
		}
	}
	return names
}

// Broke returns the tests that passed in best and now fail, and, if fewer pass
// now, those that vanished. Where best does not name its passes, a new failure
// is broken only if its runner has fewer passes, or its Go package had passed.
func (r TestSet) Broke(best TestSet) []string {
	before, _, _ := best.Counts()
	after, _, _ := r.Counts()
	var names []string
	for _, key := range best.trusted() {
		was, now := best.suites[key], r.counterpart(best, key)
		if now.Verdict == passedPackage && len(now.Tests) == 0 || was.Quiet && now.Runner == "" {
			continue // these print nothing when they pass
		}
		passed := was.counts().Passed
		lost := passed - now.counts().Passed
		// A test has not vanished if the runner only omits the names of passing tests.
		vanished := after < before && lost > 0 && now.named().Passed >= now.counts().Passed
		found := len(names)
		for _, name := range was.names() {
			w, n := was.Tests[name], now.Tests[name]
			if n.Passed < w.Passed && (n.Failed > w.Failed || vanished) {
				names = append(names, was.label(name))
			}
		}
		hidden := passed > was.named().Passed && lost > 0
		if !hidden && (was.Verdict != passedPackage || len(was.Tests) > 0) {
			continue
		}
		for _, name := range now.faults() {
			if _, ok := was.Faults[name]; !ok {
				names = append(names, now.label(name))
			}
		}
		for _, name := range now.failing() {
			if _, ok := was.Tests[name]; !ok {
				names = append(names, now.label(name))
			}
		}
		if hidden && len(names) == found && after < before {
			names = append(names, was.unnamed(lost))
		}
	}
	return names
}

// Lost returns the baseline's tests that passed in best and are now Missing.
// Unlike Broke, it finds them however many others have begun to pass, so r must
// be a run of the baseline's own tests, where none can have been renamed.
func (r TestSet) Lost(baseline, best TestSet) []string {
	passed := map[string]bool{}
	for _, key := range best.trusted() {
		s := best.suites[key]
		for name, t := range s.Tests {
			passed[s.label(name)] = t.Passed > 0
		}
	}
	missing, _ := r.Missing(baseline)
	return slices.DeleteFunc(missing, func(name string) bool { return !passed[name] })
}

// FailingBeyond returns the failures that base does not have too. A build or
// load failure is always among them, since it may hide any number of others.
func (r TestSet) FailingBeyond(base TestSet) []string {
	var names []string
	for _, key := range r.trusted() {
		was, now := base.suite(key), r.suites[key]
		for _, name := range now.faults() {
			names = append(names, now.label(name))
		}
		for _, name := range now.failing() {
			if now.Tests[name].Failed > was.Tests[name].Failed {
				names = append(names, now.label(name))
			}
		}
		// An unnamed failure cannot be matched to one on base, so it counts as new.
		if n := now.counts().Failed - now.named().Failed; n > 0 {
			names = append(names, now.unnamed(n))
		}
	}
	return names
}
