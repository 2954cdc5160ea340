package sandbox

import (
	"errors"
	"math"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/sys/gateway"
)

// udpSockets returns a maker of UDP sockets that reach no other machine. A datagram names its own destination, which no
// filter can read, so the socket itself must be harmless. It belongs to a network namespace that has only loopback or,
// where there are no namespaces, it cannot send at all.
func udpSockets(p plan) func(domain, flags int) (int, error) {
	if !p.Namespaces {
		return muteSocket
	}
	type request struct{ domain, flags int }
	type result struct {
		fd  int
		err error
	}
	requests, results := make(chan request), make(chan result)
	// A namespace is slow to make, and few commands need one.
	start := sync.OnceFunc(func() {
		go func() {
			runtime.LockOSThread() // The namespace is this thread's, for good.
			failed := enterEmptyNetwork()
			for r := range requests {
				var made result
				if failed != nil {
					made.fd, made.err = muteSocket(r.domain, r.flags)
				} else {
					made.fd, made.err = unix.Socket(r.domain, r.flags|unix.SOCK_CLOEXEC, 0)
				}
				results <- made
			}
		}()
	})
	return func(domain, flags int) (int, error) {
		start()
		requests <- request{domain, flags}
		made := <-results
		return made.fd, made.err
	}
}

func muteSocket(domain, flags int) (int, error) {
	fd, err := loopbackSocket(domain, flags)
	if err == nil {
		_ = unix.Shutdown(fd, unix.SHUT_WR) // This reports that the socket is not connected, but takes effect, for good.
	}
	return fd, err
}

func enterEmptyNetwork() error {
	// The supervisor has taken the command's user, so this one thread takes root's back.
	const unchanged = math.MaxUint32
	_, _, _ = unix.RawSyscall(unix.SYS_SETRESUID, unchanged, uintptr(os.Getuid()), unchanged)
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	lo, _ := unix.NewIfreq("lo") // The name is short enough.
	lo.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo), unix.Close(fd))
}

// noteDatagram tells the gateway of a datagram that cannot arrive, so that a person can be told why a check fails.
func (b *broker) noteDatagram(c call) error {
	raw, err := c.address(4)
	if s := b.socketOf(c); s != nil && err == nil && s.kind == unix.SOCK_DGRAM {
		if to := internetAddress(raw).Addr(); !b.namespaces || !to.IsLoopback() {
			b.noted.Do(func() { b.ask(gateway.Lookup, gateway.UDP) })
		}
	}
	return errContinue
}
