package sandbox

import (
	"cmp"
	"context"
	"encoding/gob"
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

// Command is a program to run in a box.
type Command struct {
	// Args[0] is looked up in the command's PATH, as the box's user.
	Args []string
	// Dir is where the command starts; the box's HOME if empty.
	Dir string
	// Env holds NAME=value entries, on top of the allow-listed base.
	Env   []string
	Stdin io.Reader
	// The same writer for Stdout and Stderr keeps the output in order.
	Stdout, Stderr io.Writer
	// A zero Timeout sets no limit.
	Timeout time.Duration
}

// Exit says how a command ended. As in a shell, Code is 128+n after signal n,
// 127 for a program that was not found, and 126 for one that could not be
// started, which includes a missing Dir. The last two leave a line on Stderr.
type Exit struct {
	Code     int
	TimedOut bool
}

// Shell returns the arguments that run a script.
func Shell(script string) []string { return []string{"sh", "-c", script} }

// Run runs a command and returns once its main process has ended and all that it
// started is killed. On a time-out or a cancelled ctx the processes get SIGTERM,
// and SIGKILL two seconds later. The error is ctx's, or a failure of the sandbox
// itself. Several commands may run in a box at once.
func (b *Box) Run(ctx context.Context, c Command) (Exit, error) {
	if len(c.Args) == 0 {
		return Exit{}, errors.New("the command is empty")
	}
	s := b.site
	s.commands.RLock()
	defer s.commands.RUnlock()
	if err := cmp.Or(ctx.Err(), s.closing.Err()); err != nil {
		return Exit{}, err
	}
	s.ready()
	p := s.plan(b.root())
	p.Args, p.Dir, p.Account = c.Args, cmp.Or(c.Dir, b.Home()), b.account
	if b.name != installBox {
		p.ReadOnly = append(p.ReadOnly, s.Tools())
	}
	p.Inherited, p.Env = inherited(), append(b.ownEnv(), c.Env...)
	exit, err := s.supervise(ctx, p, c)
	if err != nil {
		return exit, fmt.Errorf("running %s in the sandbox: %w", c.Args[0], err)
	}
	return exit, cmp.Or(ctx.Err(), s.closing.Err())
}

func (s *Site) plan(box string) plan {
	return plan{
		Namespaces: s.namespaces, UID: os.Geteuid(), GID: os.Getegid(),
		Hide:     slices.Concat(s.hide, []string{s.Private()}),
		ReadOnly: slices.Clone(s.readOnly),
		Boxes:    s.boxesDir(), Box: box,
	}
}

// supervise starts a supervisor for p, connects it to c's streams and waits.
func (s *Site) supervise(ctx context.Context, p plan, c Command) (Exit, error) {
	cmd, err := supervisorCommand(p.Namespaces)
	if err != nil {
		return Exit{}, err
	}
	streams, err := connect(c, p.Account)
	if err != nil {
		return Exit{}, err
	}
	defer streams.finish()
	var failure strings.Builder
	cmd.Args, cmd.Env, cmd.Dir = []string{supervisorName}, []string{}, "/"
	cmd.Stdout, cmd.ExtraFiles, cmd.WaitDelay = &failure, streams.theirs[:], drainTime
	control, err := cmd.StdinPipe()
	if err != nil {
		return Exit{}, err
	}
	if err := cmd.Start(); err != nil {
		return Exit{}, err
	}
	_ = gob.NewEncoder(control).Encode(p) // a supervisor that did not get it says so
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // ProcessState has the outcome
	}()

	var exit Exit
	var timeout <-chan time.Time
	if c.Timeout != 0 {
		timeout = time.After(c.Timeout)
	}
	select {
	case <-ended:
	case <-timeout:
		exit.TimedOut = true
	case <-ctx.Done():
	case <-s.closing.Done():
	}
	stop(cmd, control, ended)
	if failure.Len() > 0 || cmd.ProcessState == nil {
		return exit, errors.New(cmp.Or(failure.String(), "lost track of the supervisor"))
	}
	exit.Code = exitCode(cmd.ProcessState.Sys().(syscall.WaitStatus))
	return exit, nil
}

// stop asks a supervisor to end its command, if it has not ended, and waits.
func stop(cmd *exec.Cmd, control io.Writer, ended <-chan struct{}) {
	// A command of our own user may have suspended its supervisor.
	_ = cmd.Process.Signal(syscall.SIGCONT)
	defer time.AfterFunc(3*grace, func() { _ = cmd.Process.Kill() }).Stop()
	_, _ = control.Write([]byte{0})
	<-ended
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
