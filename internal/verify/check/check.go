// Package check makes a definition's checks, and says how each came out. A check
// that cannot show that it passed has failed, with the cause.
package check

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/verify/testreport"
)

// maxOutput is how much of a failure's output is kept.
const maxOutput = 6000

// A Runner runs a command in a sandbox.
type Runner interface {
	Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error)
}

// A Checkout is a commit's files, and the means to run commands on them.
type Checkout struct {
	Box     Runner
	Dir     string
	Env     []string
	Secrets secret.Set
	// Scratch is the folder that holds Dir and the box. Its name differs from
	// tick to tick, so it is no part of a failure's identity.
	Scratch string
}

// AsPerson returns a person's own folder, where checks run with their HOME and
// variables. It is for a loop that keeps nothing from whoever does the work.
func AsPerson(dir string, environ []string, secrets secret.Set) Checkout {
	return Checkout{Box: sandbox.AsPerson(environ), Dir: dir, Secrets: secrets}
}

// An Answer is a check's result, with the tests that it showed.
type Answer struct {
	verdict.Result
	Shown testreport.TestSet
	// NotFound says that the shell could not find the command's own program.
	NotFound bool
	// NoReport says that the command's exit passed, but it gave no report to read.
	NoReport bool
}

// Past is what earlier commits showed of one check.
type Past struct {
	Best     verdict.Result
	BestRan  testreport.TestSet // on the best commit
	Excused  testreport.TestSet // on the base branch, whose failures `tolerate` excuses
	Required testreport.TestSet // at the baseline: tests that must report again
	WasRed   bool               // at the baseline
	Quiet    bool               // its scripts may show tests only when they fail
	// Overrides reports whether the check may set a variable itself. It is needed with Required.
	Overrides func(variable string) bool
}

// Setup runs commands in order, and returns the result of the first that fails.
func (co Checkout) Setup(ctx context.Context, commands []string) (*verdict.Result, error) {
	deadline := time.Now().Add(loop.SetupTimeout)
	for _, command := range commands {
		left := max(time.Until(deadline).Round(time.Second), time.Second)
		c := spec.Check{Name: "setup: " + spec.Headline(command, 70), Run: command, Timeout: spec.Duration(left), PassExit: []int{0}}
		ran, err := co.command(ctx, c, nil, nil)
		if err != nil {
			return nil, err
		}
		if ran.cause != "" {
			return new(co.failed(c, ran.cause, ran.out)), nil
		}
	}
	return nil, nil
}

// Run makes one local check. An error is a failure of ours, not of the check.
func (co Checkout) Run(ctx context.Context, c spec.Check, past Past) (a Answer, err error) {
	began := time.Now()
	switch missing := MissingDir(co.Dir, c); {
	case missing != "":
		a.Result = co.failed(c, missing, nil)
	case c.Kind() == spec.KindFile:
		a.Result = co.file(c)
	case c.Kind() == spec.KindURL:
		a.Result, err = co.url(ctx, c)
	case c.Metric != nil:
		a, err = co.measure(ctx, c, past.Best)
	default:
		a, err = co.tests(ctx, c, past)
	}
	a.Took = spec.Duration(time.Since(began).Round(time.Millisecond))
	return a, err
}

func passed(c spec.Check) verdict.Result { return verdict.Result{Name: c.Name, Status: verdict.Passed} }

// failed returns a failure with its cause, and what was printed if anything was.
func (co Checkout) failed(c spec.Check, cause string, out *output.Capture) verdict.Result {
	r := verdict.Result{Name: c.Name, Status: verdict.Failed, Cause: output.Cut(co.Secrets.Redact(cause), 300)}
	if out != nil {
		r.Output, r.Fingerprint = out.Excerpt(maxOutput), out.Fingerprint(co.Scratch)
	}
	return r
}

// printed captures a text of ours as if a check had printed it.
func (co Checkout) printed(text string) *output.Capture {
	out := output.New(co.Secrets.Redact)
	_, _ = io.WriteString(out, text)
	return out
}

// MissingDir returns the cause with which a check fails if a checkout lacks its
// dir, and otherwise "".
func MissingDir(checkout string, c spec.Check) string {
	if info, err := os.Stat(filepath.Join(checkout, c.Dir)); err == nil && info.IsDir() {
		return ""
	}
	return fmt.Sprintf("it did not run: its dir, %s, is not a folder in this commit", c.Dir)
}
