package sandbox

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

// drainTime bounds the wait for the end of a pipe that some process beyond our
// reach still holds.
const drainTime = 250 * time.Millisecond

// streams joins a command's standard streams to its caller's. They are always
// new pipes, so that a command never holds a terminal or a file of ours.
type streams struct {
	theirs, ours [3]*os.File
	draining     sync.WaitGroup
}

func connect(c Command, owner account) (*streams, error) {
	s := &streams{}
	writers := [3]io.Writer{1: c.Stdout, 2: c.Stderr}
	for i, w := range writers {
		if i == 2 && reflect.ValueOf(w).Comparable() && w == c.Stdout {
			s.theirs[2] = s.theirs[1]
			break
		}
		var err error
		if i == 0 {
			s.theirs[i], s.ours[i], err = os.Pipe()
		} else {
			s.ours[i], s.theirs[i], err = os.Pipe()
		}
		if err != nil {
			s.finish()
			return nil, err
		}
		if owner.separate() {
			// Opening /dev/stdout by name checks the pipe's owner. Systems that
			// give pipes no owner refuse this, and make no such check.
			_ = s.theirs[i].Chown(owner.UID, owner.GID)
		}
		if i > 0 {
			s.draining.Go(func() { drain(w, s.ours[i]) })
		}
	}
	go func() {
		if c.Stdin != nil {
			_, _ = io.Copy(s.ours[0], c.Stdin) // a command need not read it all
		}
		closeAll(s.ours[0])
	}()
	return s, nil
}

// drain copies a pipe to w. It goes on reading when w fails, or the command
// would block.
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
