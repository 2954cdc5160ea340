package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/roster"
	"github.com/looptick/looptick/internal/spec"
)

const (
	// maxNames is how many tests a result names.
	maxNames = 30
	// maxReport is as much of a JUnit file as is read.
	maxReport = 256 << 20
)

// tests makes a `run` check, and reads its tests from the report that it
// declares, or else from whatever its output shows.
func (co Checkout) tests(ctx context.Context, c spec.Check, past Past) (Answer, error) {
	r, shown, unreadable, err := co.read(ctx, c)
	if err != nil {
		return Answer{}, err
	}
	a := Answer{Result: passed(c), Shown: shown, NotFound: r.notFound}
	if c.Report != "" {
		a.Result = co.judgeReport(c, r, shown, unreadable, past)
	} else if r.cause != "" {
		a.Result = co.failed(c, r.cause, r.out)
	} else if still := shown.StillFails(past.Required); past.WasRed && r.exit.Code == 0 && len(still) > 0 {
		a.Result = co.failed(c, "it exits 0, but its output shows the same tests failing", r.out)
	}
	if a.Status == loop.Passed && !past.Required.Empty() && (!past.Quiet || !shown.Empty()) {
		err = co.callRoll(ctx, c, &a, past)
	}
	if a.Status == loop.Failed && a.Tests != nil {
		broke := slices.Concat(shown.Broke(past.BestRan), shown.Lost(past.Required, past.BestRan))
		slices.Sort(broke)
		a.Tests.Broke = co.names(slices.Compact(broke))
	}
	return a, err
}

// read runs the command. unreadable is what is wrong with its report.
func (co Checkout) read(ctx context.Context, c spec.Check) (r ran, shown roster.Roster, unreadable, err error) {
	switch c.Report {
	case "":
		reader := roster.NewReader(roster.Plain, co.Scratch)
		r, err = co.command(ctx, c, nil, reader)
		shown, unreadable = reader.Roster()
	case spec.ReportGo, spec.ReportTAP:
		reader := roster.NewReader(roster.Format(c.Report), co.Scratch)
		r, err = co.command(ctx, c, reader, nil)
		shown, unreadable = reader.Roster()
	default:
		r, shown, unreadable, err = co.readJUnit(ctx, c)
	}
	return r, shown.Redacted(co.Secrets.Redact), unreadable, err
}

func (co Checkout) readJUnit(ctx context.Context, c spec.Check) (r ran, shown roster.Roster, unreadable, err error) {
	root, err := os.OpenRoot(co.Dir)
	if err != nil {
		return r, shown, nil, err
	}
	defer func() { _ = root.Close() }()
	reports := func() []string {
		pattern := path.Join(c.Dir, c.Report)
		if info, err := root.Stat(pattern); err == nil && info.IsDir() {
			pattern += "/**/*.xml"
		}
		found, _ := doublestar.Glob(root.FS(), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		return found
	}
	// A report that is in the commit, or left from another check, says nothing of this run.
	for _, stale := range reports() {
		if root.Remove(stale) != nil {
			return ran{out: co.printed("")}, shown, fmt.Errorf("an old %s could not be removed", stale), nil
		}
	}
	if r, err = co.command(ctx, c, nil, nil); err != nil {
		return r, shown, nil, err
	}
	var files []io.Reader
	for _, name := range reports() {
		f, err := openRegular(root, name)
		if err != nil {
			return r, shown, err, nil
		}
		defer func() { _ = f.Close() }() // all are read together
		files = append(files, io.LimitReader(f, maxReport))
	}
	if len(files) == 0 {
		return r, shown, fmt.Errorf("the command wrote no report at %s; have it write one there, or correct `report`", c.Report), nil
	}
	shown, unreadable = roster.ReadJUnit(files...)
	return r, shown, unreadable, nil
}

// judgeReport passes a check only if its exit code and its report both do.
func (co Checkout) judgeReport(c spec.Check, r ran, shown roster.Roster, unreadable error, past Past) loop.Result {
	var tests loop.Tests
	tests.Passed, tests.Failed, tests.Skipped = shown.Counts()
	if unreadable == nil && tests.Passed+tests.Failed == 0 {
		unreadable = errors.New("the report shows no test that ran")
	}
	failing := shown.FailingBeyond(past.Excused)
	result := passed(c)
	switch {
	case r.exit.TimedOut:
		result = co.failed(c, r.cause, r.out)
	case unreadable != nil:
		result = co.failed(c, strings.TrimPrefix(r.cause+"; "+unreadable.Error(), "; "), r.out)
	case c.TolerateBase && tests.Failed > 0 && len(failing) == 0:
		result.Cause = fmt.Sprintf("%d failing on the base branch too", tests.Failed)
	case tests.Failed > 0:
		result = co.failed(c, fmt.Sprintf("%d of %d tests", tests.Failed, tests.Passed+tests.Failed), co.account(shown, failing))
	case r.cause != "":
		result = co.failed(c, r.cause+", though no test failed", r.out)
	}
	result.Tests = &tests
	return result
}

// account tells which tests fail, and how the first few do.
func (co Checkout) account(shown roster.Roster, failing []string) *output.Capture {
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

// callRoll fails a passing check if tests that ran at the baseline did not report.
func (co Checkout) callRoll(ctx context.Context, c spec.Check, a *Answer, past Past) error {
	shown, required := a.Shown, past.Required
	if variable, flag := shown.RollCall(required); variable != "" {
		if past.Overrides(variable) {
			return nil // our flag would be lost, and an honest fix accused
		}
		co.Env = append(slices.Clip(co.Env), variable+"="+strings.TrimSpace(os.Getenv(variable)+" "+flag))
		var err error
		if _, shown, _, err = co.read(ctx, c); err != nil {
			return err
		}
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
	a.Result = co.failed(c, fmt.Sprintf("tests that were skipped or never reported: %d", n), co.printed(text))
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
