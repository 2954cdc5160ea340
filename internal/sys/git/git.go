// Package git drives the git and git-lfs programs. Commits are read, made and
// checked out in a private Repo, which has no hooks or configuration but ours. A
// person's Clone and a Remote are used only to fetch objects and to move refs.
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
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/looptick/looptick/internal/sys/programs"
)

// A runner starts git in one place with one environment.
type runner struct {
	dir string
	env []string
	// prompts keeps git in the terminal's process group, where it can ask for a
	// password. Otherwise it has its own, so that Ctrl-C does not cut a write short.
	prompts bool
}

func (r runner) with(env ...string) runner {
	r.env = append(slices.Clip(r.env), env...)
	return r
}

// configured adds settings, each "KEY=VALUE". They go in the environment, because
// every user can read a process's arguments.
func (r runner) configured(settings ...string) runner {
	const counter = "GIT_CONFIG_COUNT="
	count := 0
	for _, entry := range r.env {
		if value, ok := strings.CutPrefix(entry, counter); ok {
			count, _ = strconv.Atoi(value)
		}
	}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		r = r.with(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	return r.with(counter + strconv.Itoa(count))
}

func (r runner) command(ctx context.Context, args ...string) *exec.Cmd {
	program := programs.Git
	if args[0] == "lfs" && programs.LFS.Path != "" {
		program, args = programs.LFS, args[1:] // Git would look for it on PATH again.
	}
	cmd := program.Command(ctx, r.env, args...)
	cmd.Dir = r.dir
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

// networkTimeout keeps a dead connection from holding a lease to its end.
const networkTimeout = 10 * time.Minute

// ErrDenied means that the remote does not accept our credentials.
var ErrDenied = errors.New("the remote denied access")

// ErrIncomplete means that part of a checkout cannot be fetched, and that retrying will not help.
var ErrIncomplete = errors.New("not available")

var errRedirected = errors.New("the repository has moved")

// failures maps each permanent error to the messages by which git and git-lfs report it.
var failures = map[error][]string{
	ErrDenied:     {"returned error: 403", "returned error: 401", "Authentication failed", "could not read Username", "' not found", "Permission denied (", "Authorization error"},
	errRedirected: {"returned error: 30"},
	ErrIncomplete: {"not our ref", "' not allowed", "does not appear to be a git repository", "] Object does not exist"},
}

// online is feed for a command that uses the network.
func (r runner) online(ctx context.Context, stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, networkTimeout, fmt.Errorf("git %s: no answer in %s", args[0], networkTimeout))
	defer cancel()
	out, err := r.feed(ctx, stdin, args...)
	if failed, ok := errors.AsType[*Error](err); ok {
		for kind, signs := range failures {
			if slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(failed.Stderr, sign) }) {
				return out, fmt.Errorf("%w: %w", kind, err)
			}
		}
	}
	return out, err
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

func inherited(names ...string) []string {
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func lines(items []string) string { return strings.Join(items, "\n") + "\n" }

// terminated joins paths as the input of a command's -z --stdin.
func terminated(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return strings.Join(paths, "\x00") + "\x00"
}

// fields splits NUL-terminated output.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
