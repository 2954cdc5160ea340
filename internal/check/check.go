// Package check runs a definition's setup and checks in a checkout, and says how
// each came out.
package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/secret"
	"github.com/looptick/looptick/internal/spec"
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

// Setup runs commands in order, and returns the result of the first that fails.
func (co Checkout) Setup(ctx context.Context, commands []string) (*loop.Result, error) {
	deadline := time.Now().Add(loop.SetupTimeout)
	for _, command := range commands {
		left := max(time.Until(deadline).Round(time.Second), time.Second)
		r, err := co.Run(ctx, spec.Check{
			Name: "setup: " + spec.Headline(command, 70), Run: command, Timeout: spec.Duration(left), PassExit: []int{0},
		})
		if err != nil {
			return nil, err
		}
		if r.Status != loop.Passed {
			return &r, nil
		}
	}
	return nil, nil
}

// Run runs one check. An error is a failure of ours, not of the check.
func (co Checkout) Run(ctx context.Context, c spec.Check) (loop.Result, error) {
	r := loop.Result{Name: c.Name, Status: loop.Failed}
	dir := filepath.Join(co.Dir, c.Dir)
	if !isDir(dir) {
		r.Cause = fmt.Sprintf("its dir, %s, is not a folder in this commit", c.Dir)
		return r, nil
	}
	out, began := output.New(co.Secrets.Redact), time.Now()
	exit, err := co.Box.Run(ctx, sandbox.Command{
		Args: shell(c.Run), Dir: dir, Env: co.Env, Stdout: out, Stderr: out, Timeout: c.Timeout.Std(),
	})
	r.Took = spec.Duration(time.Since(began)).Rounded()
	switch {
	case err != nil:
		return r, err
	case exit.TimedOut:
		r.Cause = "timed out after " + c.Timeout.String()
	case slices.Contains(c.PassExit, exit.Code):
		r.Status = loop.Passed
		return r, nil
	case slices.Contains(c.PassExit, 0):
		r.Cause = fmt.Sprintf("exit %d", exit.Code)
	default:
		r.Cause = fmt.Sprintf("exit %d, where pass-exit is %s", exit.Code, strings.ReplaceAll(strings.Trim(fmt.Sprint(c.PassExit), "[]"), " ", " or "))
	}
	r.Output, r.Fingerprint = out.Excerpt(maxOutput), out.Fingerprint(co.Scratch)
	return r, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// shell makes a script of several lines stop at the first that fails, as a
// workflow's step does. Otherwise only its last line would decide.
func shell(script string) []string {
	if strings.Contains(script, "\n") {
		return []string{"sh", "-ec", script}
	}
	return sandbox.Shell(script)
}
