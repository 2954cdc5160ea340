package check

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/verify/testreport"
	"github.com/looptick/looptick/internal/workspace"
)

// A reading is one run of a check's command, with the tests that it showed.
type reading struct {
	workspace.Execution
	shown      testreport.TestSet
	unreadable error // what is wrong with its report
}

// read runs the command, and takes its tests from its output or from the files that it writes.
func (co Checkout) read(ctx context.Context, c spec.Check) (r reading, err error) {
	switch c.Report {
	case "":
		reader := testreport.NewReader(testreport.Plain, co.Scratch)
		r.Execution, err = co.Exec(ctx, c, nil, reader)
		r.shown, r.unreadable = reader.Finish()
	case spec.ReportGo, spec.ReportTAP:
		reader := testreport.NewReader(testreport.Format(c.Report), co.Scratch)
		r.Execution, err = co.Exec(ctx, c, reader, nil)
		r.shown, r.unreadable = reader.Finish()
	default:
		r, err = co.runForJUnit(ctx, c)
	}
	r.shown = r.shown.Redacted(co.Secrets.Redact)
	return r, err
}

func (co Checkout) runForJUnit(ctx context.Context, c spec.Check) (r reading, err error) {
	root, err := os.OpenRoot(co.Dir)
	if err != nil {
		return r, err
	}
	defer func() { _ = root.Close() }()
	// A committed report, or one left by another check, does not describe this run, so it is removed.
	old, _ := junitFiles(root, c)
	for _, stale := range old {
		if root.Remove(stale) != nil {
			r.Out, r.unreadable = co.printed(""), fmt.Errorf("an old %s could not be removed", stale)
			return r, nil
		}
	}
	if r.Execution, err = co.Exec(ctx, c, nil, nil); err == nil {
		r.shown, r.unreadable = readJUnit(root, c)
	}
	return r, err
}

// junitFiles lists the files that a check's `report` names as a file, a pattern or a folder. XML that is not a
// JUnit report, such as a runner's summary or a pom.xml, is returned in others.
func junitFiles(root *os.Root, c spec.Check) (reports, others []string) {
	pattern := path.Join(c.Dir, c.Report)
	if info, err := root.Stat(pattern); err == nil && info.IsDir() {
		pattern += "/**/*.xml"
	}
	found, _ := doublestar.Glob(root.FS(), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	for _, name := range found {
		if isOtherXML(root, name) {
			others = append(others, name)
		} else {
			reports = append(reports, name)
		}
	}
	return reports, others
}

func isOtherXML(root *os.Root, name string) bool {
	f, err := openRegular(root, name)
	if err != nil {
		return false // reading it as a report names the cause
	}
	defer func() { _ = f.Close() }()
	return testreport.IsOtherXML(f)
}

func readJUnit(root *os.Root, c spec.Check) (testreport.TestSet, error) {
	names, others := junitFiles(root, c)
	if len(names) == 0 {
		names = others // the reader says what they are instead
	}
	var files []io.Reader
	for _, name := range names {
		f, err := openRegular(root, name)
		if err != nil {
			return testreport.TestSet{}, testreport.NoReportError(err.Error())
		}
		defer func() { _ = f.Close() }() // all are read together
		files = append(files, f)
	}
	if len(files) == 0 {
		return testreport.TestSet{}, testreport.NoReportError(fmt.Sprintf("the command wrote no report at %s; have it write one there, or correct `report`", c.Report))
	}
	return testreport.ReadJUnit(files...)
}
