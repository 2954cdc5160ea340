package check

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// A ran is one run of a check's command.
type ran struct {
	exit     sandbox.Exit
	cause    string // why its exit does not pass, or ""
	notFound bool
	out      *output.Capture
}

// command runs a check's command. stdout, if set, gets its standard output too,
// and both, if set, gets all of its output.
func (co Checkout) command(ctx context.Context, c spec.Check, stdout, both io.Writer) (ran, error) {
	r := ran{out: output.New(co.Secrets.Redact)}
	cmd := sandbox.Command{Args: shell(c.Run), Dir: filepath.Join(co.Dir, c.Dir), Env: co.Env, Stderr: r.out, Timeout: c.Timeout.Std()}
	if both != nil {
		cmd.Stderr = io.MultiWriter(r.out, both)
	}
	if cmd.Stdout = cmd.Stderr; stdout != nil {
		cmd.Stdout = io.MultiWriter(cmd.Stderr, stdout)
	}
	var err error
	switch r.exit, err = co.Box.Run(ctx, cmd); {
	case r.exit.TimedOut:
		r.cause = "timed out after " + c.Timeout.String()
	case slices.Contains(c.PassExit, r.exit.Code):
	case slices.Contains(c.PassExit, 0):
		r.cause = fmt.Sprintf("exit %d", r.exit.Code)
	default:
		r.cause = fmt.Sprintf("exit %d, where pass-exit is %s", r.exit.Code, strings.ReplaceAll(strings.Trim(fmt.Sprint(c.PassExit), "[]"), " ", " or "))
	}
	// A program with a path may be one that the agent is to write.
	if program := strings.Fields(c.Run)[0]; r.cause != "" && r.exit.Code == 127 && !strings.Contains(program, "/") {
		said := r.out.Excerpt(maxOutput)
		r.notFound = strings.Contains(said, " "+program+": not found") || strings.Contains(said, " "+program+": command not found")
	}
	return r, err
}

// shell makes a script of several lines stop at the first that fails, as a
// workflow's step does. Otherwise only its last line would decide.
func shell(script string) []string {
	if strings.Contains(script, "\n") {
		return []string{"sh", "-ec", script}
	}
	return sandbox.Shell(script)
}
