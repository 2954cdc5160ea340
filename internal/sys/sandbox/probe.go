package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// An UnfencedError says that this machine cannot enforce the fence, so that no command may run.
type UnfencedError struct{ cause error }

func (e UnfencedError) Error() string {
	return fmt.Sprintf("the sandbox does not hold on this machine: %v. It needs Linux 6.2 with Landlock and seccomp, or macOS. "+
		"To run without it, which lets the agent reach all that you can, pass --no-sandbox, or give the action `sandbox: false`", e.cause)
}

// Check returns an UnfencedError if the site is to have a fence, and the fence does not hold.
func (s *Site) Check() error { return s.ready() }

// tryOut finds out what the machine allows, by running a probe. Only a trial can tell, because some systems
// grant a namespace and then refuse every mount in it.
func (s *Site) tryOut() error {
	b, err := s.Box("probe")
	if err != nil {
		return err
	}
	for _, s.namespaces = range []bool{runtime.GOOS == "linux", false} {
		if err = b.probe(); err == nil {
			return nil
		}
	}
	return UnfencedError{err}
}

const probeName = "looptick-probe"

// probe runs this program in the box, where it tries a file and a socket that only the fence keeps from it.
func (b *Box) probe() error {
	bait := filepath.Join(b.site.root, "bait")
	self, err := ownProgram()
	if err = errors.Join(err, os.RemoveAll(bait), mkdir(bait, 0o777), os.WriteFile(filepath.Join(bait, "file"), nil, 0o644)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(bait) }()
	loopback, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer func() { _ = loopback.Close() }()
	var said strings.Builder
	c := Command{Args: []string{self, probeName, bait, loopback.Addr().String()}, Stdout: &said, Stderr: &said, Timeout: time.Minute}
	p := b.plan(c)
	if p.Fence == nil {
		p.Args = nil
	} else {
		p.Fence.Write = slices.DeleteFunc(p.Fence.Write, func(tree string) bool { return within(bait, tree) })
		p.Fence.Read, p.Fence.Hide = append(p.Fence.Read, self), append(slices.Clip(p.Fence.Hide), b.site.root)
	}
	exit, err := runSupervised(context.Background(), p, c)
	if err == nil && exit.Code != 0 {
		err = errors.New(cmp.Or(strings.TrimSpace(said.String()), fmt.Sprint("the probe ended with ", exit.Code)))
	}
	return err
}

// runProbe returns what it could do that it should not, or the reverse. It sends nothing off this machine.
func runProbe(bait, loopback string) error {
	if _, err := os.ReadFile(filepath.Join(bait, "file")); err == nil {
		return errors.New("a command could read a file outside it")
	}
	if os.WriteFile(filepath.Join(bait, "new"), nil, 0o600) == nil {
		return errors.New("a command could write a file outside it")
	}
	if _, err := net.Dial("unix", hostSocket); !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("a command was not kept from the host's sockets (%w)", err)
	}
	conn, err := net.DialTCP("tcp4", nil, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(loopback)))
	if err != nil {
		return fmt.Errorf("a command could not reach loopback (%w)", err)
	}
	return conn.Close()
}
