// Package git drives the git program. Commits are read and made in a private
// Repo, which has no hooks, filters or configuration but ours; a person's Clone
// and a Remote are used only to read and move refs.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A runner starts git in one place with one environment.
type runner struct {
	dir   string
	env   []string
	flags []string
	// prompts keeps git in the terminal's process group, where it can ask for a
	// password. Otherwise it has its own, so that Ctrl-C does not cut a write short.
	prompts bool
}

func (r runner) with(env ...string) runner {
	r.env = append(slices.Clip(r.env), env...)
	return r
}

func (r runner) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(r.flags, args)...)
	cmd.Dir, cmd.Env = r.dir, r.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !r.prompts}
	// On SIGTERM git removes its lock files; on SIGKILL it cannot.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

func (r runner) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("git is not on PATH; install it")
	default:
		return &Error{Command: args[0], Stderr: strings.TrimSpace(stderr.String()), err: err}
	}
}

// feed runs git on the given input, and returns its output less the last newline.
func (r runner) feed(ctx context.Context, stdin string, args ...string) (string, error) {
	var out strings.Builder
	err := r.stream(ctx, strings.NewReader(stdin), &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (r runner) run(ctx context.Context, args ...string) (string, error) {
	return r.feed(ctx, "", args...)
}

// An Error is a git command that failed.
type Error struct {
	Command string
	Stderr  string
	err     error
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: %v", e.Command, e.err)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

func (e *Error) Unwrap() error { return e.err }

// inherited returns the named variables of our own environment.
func inherited(names ...string) []string {
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// fields splits NUL-terminated output.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
