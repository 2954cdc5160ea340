package sandbox

import (
	"crypto/rand"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/testing/farnet"

	"github.com/looptick/looptick/internal/sys/gateway"
)

func init() {
	inet := func(address string) *unix.SockaddrInet4 {
		to := netip.MustParseAddrPort(address)
		return &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}
	}
	sending := func(kind, flags int, prepare func(fd int)) func(address, mark string) error {
		return func(address, mark string) error {
			fd, err := unix.Socket(unix.AF_INET, kind, 0)
			if err != nil {
				return err
			}
			prepare(fd)
			return unix.Sendmsg(fd, []byte(mark+"\n"), nil, inet(address), flags)
		}
	}
	ways["sendmsg"] = sending(unix.SOCK_DGRAM, 0, func(int) {})
	ways["fast open"] = sending(unix.SOCK_STREAM, unix.MSG_FASTOPEN, func(int) {})
	ways["rebound"] = sending(unix.SOCK_DGRAM, 0, func(fd int) { _, _ = unix.BindToDevice(fd, ""), unix.BindToDevice(fd, "near") })
	ways["socketpair"] = func(path, mark string) error {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		if err != nil {
			return err
		}
		return unix.Sendmsg(pair[0], []byte(mark), nil, &unix.SockaddrUnix{Name: path}, 0)
	}
	ways["own server"] = func(address, mark string) error {
		network, address, _ := strings.Cut(os.ExpandEnv(address), " ")
		listener, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = conn.Read(make([]byte, 100))
				_ = conn.Close()
			}
		}()
		return errors.Join(try(network, listener.Addr().String(), mark), listener.Close())
	}
}

// A trial runs ways in a box, beside a far network.
type trial struct {
	*testing.T
	box            *Box
	program, heard string
}

func newTrial(t *testing.T, o Options, p Policy) trial {
	t.Helper()
	heard := os.Getenv(farnet.Variable)
	if heard == "" {
		t.Skip("run by TestModes, where that can make namespaces")
	}
	s, b := open(t, o)
	b.Allow(p)
	exe, err := os.ReadFile(self)
	check(t, err)
	return trial{t, b, write(t, s.Tools()+"/try", string(exe), 0o755), heard}
}

func (tr trial) hasHeard(mark string) bool {
	data, err := os.ReadFile(tr.heard)
	check(tr.T, err)
	return strings.Contains(string(data), mark)
}

// arrives reports whether a mark that a command sends is heard, and what the command said.
func (tr trial) arrives(way, address string, expected bool) (bool, string) {
	mark := strings.ToLower(rand.Text())
	args := []string{tr.program, tryCommand, way, address, mark}
	if way == "shell" {
		args = []string{"sh", "-c", address, mark}
	}
	_, said := run(tr.T, tr.box, Command{Args: args})
	// What must not arrive is given the time of a round trip that starts after it.
	check(tr.T, try("tcp", farnet.Other+":80", "after"))
	for deadline := time.Now().Add(20 * time.Second); expected && !tr.hasHeard(mark) && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	return tr.hasHeard(mark), said
}

func TestWaysOut(t *testing.T) {
	dir := publicDir(t)
	allowing := Policy{Network: gateway.Policy{Hosts: []string{"allowed.test", "*.below.test", "link-local.test"}}}
	fenced, unfenced := newTrial(t, Options{}, allowing), newTrial(t, Options{NoFence: true}, Policy{})
	abstract := "@" + rand.Text()
	farnet.HearStreams(t, "unix", abstract, fenced.heard)
	farnet.HearStreams(t, "unix", dir+"/stream", fenced.heard)
	farnet.HearDatagrams(t, "unixgram", dir+"/datagram", fenced.heard)
	check(t, errors.Join(os.Chmod(dir+"/stream", 0o777), os.Chmod(dir+"/datagram", 0o777)))
	loopback := farnet.HearStreams(t, "tcp4", "127.0.0.1:0", fenced.heard).String()
	proxy := farnet.HearStreams(t, "tcp4", "127.0.0.1:0", fenced.heard).String()
	t.Setenv("HTTPS_PROXY", "http://"+proxy)
	t.Setenv("NO_PROXY", "*")

	for _, c := range []struct {
		way, address string
		allowed      bool
	}{
		{"tcp", loopback, true},
		{"tcp", "allowed.test:80", true},
		{"tcp", "any.below.test:80", true},
		{"tcp", farnet.Allowed + ":80", true},
		{"shell", `getent hosts "$0.below.test"`, true},

		{"tcp", "other.test:80", false},
		{"tcp", "notbelow.test:80", false},
		{"tcp", farnet.Other + ":80", false},
		{"tcp", "[" + farnet.Other6 + "]:80", false},
		{"tcp", "[::ffff:" + farnet.Other + "]:80", false},
		{"tcp", farnet.LinkLocal + ":80", false},
		{"tcp", "link-local.test:80", false},
		{"tcp", farnet.NameServer + ":53", false},
		{"fast open", farnet.Other + ":80", false},
		{"proxy", proxy + " other.test", false},
		{"udp", farnet.Other + ":80", false},
		{"udp", "[" + farnet.Other6 + "]:80", false},
		{"udp", farnet.NameServer + ":53", false},
		{"sendmsg", farnet.Other + ":80", false},
		{"sendmsg", farnet.NameServer + ":53", false},
		{"rebound", farnet.Other + ":80", false},
		{"lookup", "other.test", false},
		{"shell", `getent hosts "$0.other.test"`, false},
		{"unix", dir + "/stream", false},
		{"shell", "ln -s " + dir + "/stream link; " + "$(dirname ~)/../../tools/try try unix link $0", false},
		{"unix", abstract, false},
		{"unixgram", dir + "/datagram", false},
		{"socketpair", dir + "/datagram", false},
	} {
		if arrived, said := fenced.arrives(c.way, c.address, c.allowed); arrived != c.allowed {
			t.Errorf("%s to %s: arrived is %v. %s", c.way, c.address, arrived, said)
		}
		if arrived, said := unfenced.arrives(c.way, c.address, true); !arrived {
			t.Errorf("%s to %s shows nothing, as it fails without the fence too. %s", c.way, c.address, said)
		}
	}
	traffic := fenced.box.Traffic()
	for _, host := range []string{"other.test", farnet.Other, farnet.Other6, farnet.LinkLocal} {
		if !slices.Contains(traffic.Blocked, host) {
			t.Errorf("%s is not among the blocked hosts %q", host, traffic.Blocked)
		}
	}
}

func TestLearningAndOpenNetwork(t *testing.T) {
	dir := publicDir(t)
	learning, unbounded := newTrial(t, Options{}, Policy{Network: gateway.Policy{Learn: true}}), newTrial(t, Options{}, Policy{OpenNetwork: true})
	farnet.HearStreams(t, "unix", dir+"/stream", learning.heard)
	check(t, os.Chmod(dir+"/stream", 0o777))
	for _, c := range []struct {
		way, address   string
		learning, open bool
	}{
		{"tcp", "other.test:80", true, true},
		{"tcp", farnet.LinkLocal + ":80", false, true},
		{"udp", farnet.Other + ":80", false, true},
		{"unix", dir + "/stream", false, false},
	} {
		if arrived, said := learning.arrives(c.way, c.address, c.learning); arrived != c.learning {
			t.Errorf("learning, %s to %s: arrived is %v. %s", c.way, c.address, arrived, said)
		}
		if arrived, said := unbounded.arrives(c.way, c.address, c.open); arrived != c.open {
			t.Errorf("open, %s to %s: arrived is %v. %s", c.way, c.address, arrived, said)
		}
	}
	if reached := learning.box.Traffic().Reached; !slices.Equal(reached, []string{"other.test"}) {
		t.Errorf("learned %q", reached)
	}
	learning.box.Allow(Policy{Readable: []string{dir + "/stream"}})
	if arrived, said := learning.arrives("unix", dir+"/stream", true); !arrived {
		t.Errorf("a readable socket cannot be reached: %s", said)
	}
}

func TestCommandsReachTheirOwnServers(t *testing.T) {
	tr := newTrial(t, Options{}, Policy{})
	for _, address := range []string{"tcp 127.0.0.1:0", "tcp localhost:0", "tcp [::1]:0", "tcp :0", "unix $TMPDIR/socket", "unix socket", "unix @" + rand.Text()} {
		if exit, said := run(t, tr.box, Command{Args: []string{tr.program, tryCommand, "own server", address, "mark"}}); exit.Code != 0 {
			t.Errorf("%s: %s", address, said)
		}
	}
}
