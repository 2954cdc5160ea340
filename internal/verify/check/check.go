// Package check runs a definition's checks and returns their results. A check that cannot show that it passed
// fails, and its result gives the cause.
package check

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/verify/testreport"
	"github.com/looptick/looptick/internal/workspace"
)

// A Checkout is a working tree in which checks run.
type Checkout struct{ workspace.Shell }

// AsPerson returns a checkout in the user's own folder, where checks run with the user's HOME and environment. It
// is for loops that hide nothing from whoever does the work.
func AsPerson(dir string, environ []string, secrets secret.Set) Checkout {
	return Checkout{workspace.Shell{Box: sandbox.AsPerson(environ), Dir: dir, Secrets: secrets}}
}

// WithFlag returns the checkout with a flag appended to a variable from which a runner reads its flags. The
// variable "" changes nothing.
func (co Checkout) WithFlag(variable, flag string) Checkout {
	if variable == "" {
		return co
	}
	value := os.Getenv(variable)
	for _, pair := range co.Env {
		if set, ok := strings.CutPrefix(pair, variable+"="); ok {
			value = set
		}
	}
	co.Env = append(slices.Clip(co.Env), variable+"="+strings.TrimSpace(value+" "+flag))
	return co
}

// MaxLog is how much of a check's output a later attempt can read.
const MaxLog = 1 << 20

// An Answer is a check's result, with the tests that it showed.
type Answer struct {
	verdict.Result
	Shown testreport.TestSet
	// Printed is the output of a check that is a command.
	Printed *output.Capture
	// NotFound says that the shell could not find the command's own program.
	NotFound bool
	// NoReport says that the command exited successfully, but gave no report to read.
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

// Run runs one local check. An error means that looptick failed, not that the check did.
func (co Checkout) Run(ctx context.Context, c spec.Check, past Past) (a Answer, err error) {
	began := time.Now()
	switch missing := MissingDir(co.Dir, c); {
	case missing != "":
		a.Result = co.Failure(c, missing, nil)
	case c.Kind() == spec.KindFile:
		a.Result = co.file(c)
	case c.Kind() == spec.KindURL:
		a.Result, err = co.url(ctx, c)
	case c.Kind() != spec.KindRun:
		err = fmt.Errorf("check.Run has no case for a %s check", c.Kind())
	case c.Metric != nil:
		a, err = co.measure(ctx, c, past.Best)
	default:
		a, err = co.tests(ctx, c, past)
	}
	a.Took = spec.Duration(time.Since(began).Round(time.Millisecond))
	return a, err
}

func passed(c spec.Check) verdict.Result { return verdict.Result{Name: c.Name, Status: verdict.Passed} }

// printed captures text as if a check had printed it.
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
