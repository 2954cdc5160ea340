package sandbox

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

// drainTime bounds the wait for a pipe that a process outside the sandbox still holds open.
const drainTime = 250 * time.Millisecond

// streams joins a command's standard streams to its caller's. They are always
// new pipes, so that a command never holds a terminal or a file of ours.
type streams struct {
	theirs, ours [3]*os.File
	draining     sync.WaitGroup
}

func newStreams() (*streams, error) {
	s := &streams{}
	var errs [3]error
	s.theirs[0], s.ours[0], errs[0] = os.Pipe()
	s.ours[1], s.theirs[1], errs[1] = os.Pipe()
	s.ours[2], s.theirs[2], errs[2] = os.Pipe()
	if err := errors.Join(errs[:]...); err != nil {
		s.finish()
		return nil, err
	}
	return s, nil
}

// connect reports whether the command's two outputs must be one pipe, to stay in order.
func (s *streams) connect(c Command, owner account) (oneOutput bool) {
	if owner.separate() {
		// Opening /dev/stdout by name checks the pipe's owner. Systems that
		// give pipes no owner refuse this, and make no such check.
		for _, pipe := range s.theirs {
			_ = pipe.Chown(owner.UID, owner.GID)
		}
	}
	s.draining.Go(func() { drain(c.Stdout, s.ours[1]) })
	if oneOutput = reflect.ValueOf(c.Stderr).Comparable() && c.Stderr == c.Stdout; !oneOutput {
		s.draining.Go(func() { drain(c.Stderr, s.ours[2]) })
	}
	go func() {
		if c.Stdin != nil {
			_, _ = io.Copy(s.ours[0], c.Stdin) // a command need not read it all
		}
		closeAll(s.ours[0])
	}()
	return oneOutput
}

// drain copies a pipe to w. It keeps reading if w fails, so that the command does not block.
func drain(w io.Writer, pipe *os.File) {
	if w == nil {
		w = io.Discard
	}
	buf := make([]byte, 64<<10)
	for last := false; ; {
		n, err := pipe.Read(buf)
		if n > 0 {
			_, _ = w.Write(buf[:n])
		}
		switch {
		case last:
			return
		case errors.Is(err, os.ErrDeadlineExceeded):
			// A slow w may have used up the time, so take what the pipe holds.
			last, buf = true, make([]byte, 1<<20)
			_ = pipe.SetReadDeadline(time.Now().Add(drainTime))
		case err != nil:
			return
		}
	}
}

// finish delivers the remaining output and closes the pipes.
func (s *streams) finish() {
	closeAll(s.theirs[:]...)
	for _, pipe := range s.ours[1:] {
		_ = pipe.SetReadDeadline(time.Now().Add(drainTime))
	}
	s.draining.Wait()
	closeAll(s.ours[:]...)
}

// closeAll closes files that hold no unwritten data. They may be nil or closed.
func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
