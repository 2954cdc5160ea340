package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/verify/testreport"
)

// maxNames is how many tests a result names.
const maxNames = 30

// tests runs a `run` check, and reads its tests from the report that it
// declares, or else from whatever its output shows.
func (co Checkout) tests(ctx context.Context, c spec.Check, past Past) (Answer, error) {
	r, err := co.read(ctx, c)
	if err != nil {
		return Answer{}, err
	}
	if r.Exit.Code != 0 && len(r.shown.FailingBeyond(past.Excused)) == 0 {
		r.shown = r.shown.WithoutRetries() // nothing else explains the exit
	}
	shown := r.shown
	_, noReport := errors.AsType[testreport.NoReportError](r.unreadable)
	a := Answer{Result: passed(c), Shown: shown, Printed: r.Out, NotFound: r.NotFound, NoReport: noReport && r.Cause == ""}
	switch {
	case c.Report != "":
		a.Result = co.judgeReport(c, r, past)
	case r.Cause != "":
		a.Result = co.Failure(c, r.Cause, r.Out)
	case r.unreadable != nil:
		a.Result = co.Failure(c, r.unreadable.Error(), r.Out)
	case past.WasRed && r.Exit.Code == 0 && len(shown.StillFails(past.Required)) > 0:
		a.Result = co.Failure(c, "it exits 0, but its output shows the same tests failing", r.Out)
	}
	if a.Status == verdict.Passed && !past.Required.Empty() && (!past.Quiet || !shown.Empty()) {
		err = co.requireBaselineTests(ctx, c, &a, past)
	}
	if a.Status == verdict.Failed && a.Tests != nil {
		broke := slices.Concat(shown.Broke(past.BestRan), shown.Lost(past.Required, past.BestRan))
		slices.Sort(broke)
		a.Tests.Broke = co.names(slices.Compact(broke))
	}
	return a, err
}

// judgeReport passes a check only if its exit code and its report both do.
func (co Checkout) judgeReport(c spec.Check, r reading, past Past) verdict.Result {
	shown, unreadable := r.shown, r.unreadable
	var tests verdict.Tests
	tests.Passed, tests.Failed, tests.Skipped = shown.Counts()
	if unreadable == nil && tests.Passed+tests.Failed == 0 {
		unreadable = errors.New("the report shows no test that ran")
	}
	failing := shown.FailingBeyond(past.Excused)
	result := passed(c)
	switch {
	case r.Exit.TimedOut:
		result = co.Failure(c, r.Cause, r.Out)
	case unreadable != nil:
		result = co.Failure(c, strings.TrimPrefix(r.Cause+"; "+unreadable.Error(), "; "), r.Out)
	case c.TolerateBase && tests.Failed > 0 && len(failing) == 0:
		result.Cause = fmt.Sprintf("%d failing on the base branch too", tests.Failed)
	case tests.Failed > 0:
		result = co.Failure(c, fmt.Sprintf("%d of %d tests", tests.Failed, tests.Passed+tests.Failed), co.listFailures(shown, failing))
	case r.Cause != "":
		result = co.Failure(c, r.Cause+", though no test failed", r.Out)
	}
	result.Tests = &tests
	return result
}

// listFailures lists the failing tests, with the output of the first few.
func (co Checkout) listFailures(shown testreport.TestSet, failing []string) *output.Capture {
	var b strings.Builder
	unexcused := map[string]bool{}
	for _, name := range failing {
		unexcused[name] = true
	}
	for _, f := range shown.Failures() {
		if unexcused[f.Name] {
			b.WriteString(strings.TrimSpace("FAIL "+f.Name+"\n"+f.Output) + "\n")
		}
	}
	return co.printed(b.String())
}

// requireBaselineTests fails a passing check if tests that ran at the baseline did not report.
func (co Checkout) requireBaselineTests(ctx context.Context, c spec.Check, a *Answer, past Past) error {
	shown, required := a.Shown, past.Required
	if variable, flag := shown.VerboseFlag(required); variable != "" {
		if past.Overrides(variable) {
			return nil // the check would drop the flag, and an honest fix would be refused
		}
		again, err := co.WithFlag(variable, flag).read(ctx, c)
		if err != nil {
			return err
		}
		shown = again.shown
	}
	names, n := shown.Missing(required)
	if n == 0 {
		return nil
	}
	text := "These ran on the starting commit, and must run and pass. Do not skip them, leave them out, or end the program before they report."
	for _, name := range co.names(names) {
		text += "\nMISSING " + name
	}
	tests := a.Tests
	a.Result = co.Failure(c, fmt.Sprintf("tests that were skipped or never reported: %d", n), co.printed(text))
	a.Tests, a.Missing = tests, n
	return nil
}

func (co Checkout) names(all []string) []string {
	var names []string
	for _, name := range all[:min(len(all), maxNames)] {
		names = append(names, output.Cut(co.Secrets.Redact(name), 200))
	}
	return names
}
