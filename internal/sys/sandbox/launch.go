package sandbox

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// A supervisor is the parent's handle on the process that runs one command.
type supervisor struct {
	cmd     *exec.Cmd
	control io.WriteCloser
	streams *streams
	failure strings.Builder
}

// launch starts a supervisor, which waits for its plan.
func launch(namespaces bool) (_ *supervisor, err error) {
	sv := &supervisor{}
	if sv.cmd, err = supervisorCommand(namespaces); err != nil {
		return nil, err
	}
	if sv.streams, err = newStreams(); err != nil {
		return nil, err
	}
	sv.cmd.Args, sv.cmd.Env, sv.cmd.Dir = []string{supervisorName}, []string{}, "/"
	sv.cmd.Stdout, sv.cmd.ExtraFiles, sv.cmd.WaitDelay = &sv.failure, sv.streams.theirs[:], drainTime
	if sv.control, err = sv.cmd.StdinPipe(); err == nil {
		err = sv.cmd.Start()
	}
	if err != nil {
		sv.streams.finish()
		return nil, err
	}
	return sv, nil
}

func runSupervised(ctx context.Context, p plan, c Command) (Exit, error) {
	sv, err := launch(p.Namespaces)
	if err != nil {
		return Exit{}, err
	}
	sv.begin(p, c)
	return sv.await(ctx, c.Timeout)
}

// discard kills a supervisor that was never given a plan. sv may be nil.
func (sv *supervisor) discard() {
	if sv != nil {
		_, _ = sv.cmd.Process.Kill(), sv.cmd.Wait()
		sv.streams.finish()
	}
}

func (sv *supervisor) begin(p plan, c Command) {
	p.OneOutput = sv.streams.connect(c, p.Account)
	_ = gob.NewEncoder(sv.control).Encode(p) // the supervisor reports a plan that it cannot read
}

// await waits for the command to end, and stops it when ctx ends or a non-zero limit passes.
func (sv *supervisor) await(ctx context.Context, limit time.Duration) (exit Exit, err error) {
	defer sv.streams.finish()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = sv.cmd.Wait() // ProcessState has the outcome
	}()
	var timeout <-chan time.Time
	if limit != 0 {
		timeout = time.After(limit)
	}
	select {
	case <-ended:
	case <-timeout:
		exit.TimedOut = true
	case <-ctx.Done():
	}
	sv.stop(ended)
	before, after, outside := strings.Cut(sv.failure.String(), outsideMark)
	if exit.Outside = outside; before+after != "" || sv.cmd.ProcessState == nil {
		return exit, errors.New(cmp.Or(before+after, "lost track of the supervisor"))
	}
	exit.Code = exitCode(sv.cmd.ProcessState.Sys().(syscall.WaitStatus))
	return exit, nil
}

// stop asks the supervisor to end its command, if it has not ended, and waits.
func (sv *supervisor) stop(ended <-chan struct{}) {
	// A command of our own user may have suspended its supervisor.
	_ = sv.cmd.Process.Signal(syscall.SIGCONT)
	defer time.AfterFunc(3*grace, func() { _ = sv.cmd.Process.Kill() }).Stop()
	_, _ = sv.control.Write([]byte{0})
	<-ended
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
