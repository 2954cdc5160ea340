package workspace

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/secret"
)

// MaxOutput is how much of a failure's output is kept.
const MaxOutput = 6000

// A Runner runs a command in a sandbox.
type Runner interface {
	Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error)
}

// A Shell runs commands in a checkout.
type Shell struct {
	Box     Runner
	Dir     string
	Env     []string
	Secrets secret.Set
	Fence   Fence
	observe bool
	// Scratch is the folder that holds Dir and the box. Its name differs from
	// tick to tick, so it is no part of a failure's identity.
	Scratch string
}

// setup runs commands in order, and returns the result of the first that fails. outside is as in sandbox.Exit.
func (sh Shell) setup(ctx context.Context, commands []string) (_ *verdict.Result, outside bool, _ error) {
	sh.observe = true
	deadline := time.Now().Add(spec.SetupTimeout)
	for _, command := range commands {
		left := max(time.Until(deadline).Round(time.Second), time.Second)
		c := spec.Check{Name: "setup: " + spec.Headline(command, 70), Run: command, Timeout: spec.Duration(left), PassExit: []int{0}}
		ran, err := sh.Exec(ctx, c, nil, nil)
		if err != nil {
			return nil, false, err
		}
		outside = outside || ran.Exit.Outside
		if blocked := sh.Fence.Blocked(); ran.Cause != "" {
			failed := sh.Failure(c, ran.Cause, ran.Out)
			failed.Blocked = blocked
			return &failed, false, nil
		}
	}
	return nil, outside, nil
}

// An Execution is one run of a command.
type Execution struct {
	Exit     sandbox.Exit
	Cause    string // why its exit does not pass, or ""
	NotFound bool
	Out      *output.Capture
}

// Exec runs a check's command. stdout, if set, gets its standard output too,
// and both, if set, gets all of its output.
func (sh Shell) Exec(ctx context.Context, c spec.Check, stdout, both io.Writer) (Execution, error) {
	r := Execution{Out: output.New(sh.Secrets.Redact)}
	cmd := sandbox.Command{Args: ShellArgs(c.Run), Dir: filepath.Join(sh.Dir, c.Dir), Env: sh.Env, Stderr: r.Out, Timeout: c.Timeout.Std(), Observe: sh.observe}
	if both != nil {
		cmd.Stderr = io.MultiWriter(r.Out, both)
	}
	if cmd.Stdout = cmd.Stderr; stdout != nil {
		cmd.Stdout = io.MultiWriter(cmd.Stderr, stdout)
	}
	var err error
	switch r.Exit, err = sh.Box.Run(ctx, cmd); {
	case r.Exit.TimedOut:
		r.Cause = "timed out after " + c.Timeout.String()
	case slices.Contains(c.PassExit, r.Exit.Code):
	case slices.Contains(c.PassExit, 0):
		r.Cause = fmt.Sprintf("exit %d", r.Exit.Code)
	default:
		r.Cause = fmt.Sprintf("exit %d, where pass-exit is %s", r.Exit.Code, strings.ReplaceAll(strings.Trim(fmt.Sprint(c.PassExit), "[]"), " ", " or "))
	}
	// A program with a path may be one that the agent is to write.
	program, negated := c.Program()
	if (r.Cause != "" && r.Exit.Code == 127 || negated) && !strings.Contains(program, "/") {
		said := r.Out.Excerpt(MaxOutput)
		r.NotFound = strings.Contains(said, " "+program+": not found") || strings.Contains(said, " "+program+": command not found")
	}
	if r.NotFound && r.Cause == "" {
		r.Cause = program + " was not found" // The ! has turned that into a pass.
	}
	return r, err
}

// ShellArgs makes a script of several lines stop at the first that fails, as a
// workflow's step does. Otherwise only its last line would decide.
func ShellArgs(script string) []string {
	if strings.Contains(script, "\n") {
		return []string{"sh", "-ec", script}
	}
	return sandbox.Shell(script)
}

// Failure returns a failure with its cause, and what was printed if anything was.
func (sh Shell) Failure(c spec.Check, cause string, out *output.Capture) verdict.Result {
	r := verdict.Result{Name: c.Name, Status: verdict.Failed, Cause: output.Cut(sh.Secrets.Redact(cause), 300)}
	if out != nil {
		r.Output, r.Fingerprint = out.Excerpt(MaxOutput), out.Fingerprint(sh.Scratch)
	}
	return r
}
