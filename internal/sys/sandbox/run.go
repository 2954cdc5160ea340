package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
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
	// Observe asks for Exit.Outside.
	Observe bool
}

// Exit says how a command ended. As in a shell, Code is 128+n after signal n,
// 127 for a program that was not found, and 126 for one that could not be
// started, which includes a missing Dir. The last two leave a line on Stderr.
type Exit struct {
	Code     int
	TimedOut bool
	// Outside says that the command may have had an effect beyond its files: it connected to a service, or left a
	// process running, or there was no way to tell.
	Outside bool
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
	if err := s.ready(); err != nil {
		return Exit{}, err
	}
	p := b.plan(c)
	g, err := b.connect(&p)
	if err != nil {
		return Exit{}, err
	} else if g != nil {
		defer g.Close()
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()
	exit, err := s.supervise(ctx, p, c)
	if err != nil {
		return exit, fmt.Errorf("running %s in the sandbox: %w", c.Args[0], err)
	}
	exit.Outside = c.Observe && (exit.Outside || p.Fence == nil || runtime.GOOS != "linux")
	return exit, ctx.Err()
}

func (b *Box) plan(c Command) plan {
	p := plan{
		Args: c.Args, Dir: cmp.Or(c.Dir, b.Home()), Account: b.account, Inherited: inherited(), Env: append(b.ownEnv(), c.Env...),
		Namespaces: b.site.namespaces, UID: os.Geteuid(), GID: os.Getegid(), Observe: c.Observe,
	}
	if b.site.Fenced() {
		p.Fence = b.fence(c.Env)
	}
	// Java ignores TMPDIR.
	if p.Fence != nil && !slices.Contains(p.Fence.Write, "/tmp") {
		p.Inherited["JAVA_TOOL_OPTIONS"] = "-Djava.io.tmpdir=" + b.Temp()
	}
	// Seatbelt does not take the IPv6 form of 127.0.0.1 for loopback.
	if p.Fence != nil && runtime.GOOS == "darwin" {
		p.Inherited["JAVA_TOOL_OPTIONS"] += " -Djava.net.preferIPv4Stack=true"
	}
	return p
}

// supervise runs p under a supervisor. Starting one is slow, so it starts the next in advance, if namespaces protect
// it from commands.
func (s *Site) supervise(ctx context.Context, p plan, c Command) (_ Exit, err error) {
	sv := s.spare.Swap(nil)
	if sv == nil {
		if sv, err = launch(s.namespaces); err != nil {
			return Exit{}, err
		}
	}
	sv.begin(p, c)
	if s.namespaces {
		next, _ := launch(true) // the next command retries, and reports the error
		s.spare.Swap(next).discard()
	}
	return sv.await(ctx, c.Timeout)
}
