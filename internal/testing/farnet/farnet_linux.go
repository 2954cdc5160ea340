package farnet

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"
)

// The far side has these addresses. Each hears TCP and UDP on port 80.
const (
	NameServer = "10.9.0.2"
	Allowed    = "10.9.0.3"
	Other      = "10.9.0.4"
	Other6     = "fd09::4"
	LinkLocal  = "169.254.9.4"
)

// Variable names the file in which the far side notes all that it hears. It is set in the near namespace.
const Variable = "FARNET_HEARD"

// farNames are what the far name server knows. Every other name under .test is Other.
var farNames = map[string]string{"allowed.test.": Allowed, "link-local.test.": LinkLocal}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func script(t testing.TB, text string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", text)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", text, err, out)
	}
}

// Enter moves this goroutine, and what it starts, into a new near namespace, and returns the value for Variable. That
// is "" if this process cannot make namespaces. site, if set, is served on the far side's port 8080.
func Enter(t testing.TB, site http.Handler) string {
	t.Helper()
	runtime.LockOSThread() // It is never unlocked, so the thread ends with the test.
	if _, err := exec.LookPath("ip"); err != nil || unix.Unshare(unix.CLONE_NEWNET|unix.CLONE_NEWNS) != nil {
		return ""
	}
	dir, err := os.MkdirTemp("/tmp", "farnet") // Other users can enter this, unlike t.TempDir.
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	heard, resolver := dir+"/heard", dir+"/resolv.conf"
	check(t, errors.Join(os.WriteFile(heard, nil, 0o600), os.WriteFile(resolver, []byte("nameserver "+NameServer+"\n"), 0o600)))
	check(t, errors.Join(os.Chmod(dir, 0o755), os.Chmod(heard, 0o666), os.Chmod(resolver, 0o644)))
	check(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	check(t, unix.Mount(resolver, "/etc/resolv.conf", "", unix.MS_BIND, ""))
	far, err := os.Open("/proc/thread-self/ns/net")
	check(t, err)
	t.Cleanup(func() { _ = far.Close() })
	script(t, fmt.Sprintf(`ip link set lo up; for a in %s %s %s %s; do ip addr add $a/32 dev lo; done; ip addr add %s/128 dev lo nodad`,
		NameServer, Allowed, Other, LinkLocal, Other6))
	serveFar(t, heard)
	if site != nil {
		listener, err := net.Listen("tcp4", "0.0.0.0:8080")
		check(t, err)
		server := &http.Server{Handler: site, ReadHeaderTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { _ = server.Close() })
	}

	check(t, unix.Unshare(unix.CLONE_NEWNET))
	place := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), far.Fd())
	script(t, `ip link set lo up; ip link add near type veth peer name far netns `+place+`
		nsenter --net=`+place+` sh -ec 'ip addr add 10.9.1.2/24 dev far; ip addr add fd09:1::2/64 dev far nodad; ip link set far up'
		ip addr add 10.9.1.1/24 dev near; ip addr add fd09:1::1/64 dev near nodad; ip link set near up
		ip route add default via 10.9.1.2; ip route add default via fd09:1::2`)
	return heard
}

func note(heard string, data []byte) {
	if f, err := os.OpenFile(heard, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = f.Write(append(data, '\n'))
		_ = f.Close()
	}
}

// HearStreams notes the first line of each connection.
func HearStreams(t testing.TB, network, address, heard string) net.Addr {
	t.Helper()
	listener, err := net.Listen(network, address)
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				line, _ := bufio.NewReader(conn).ReadBytes('\n')
				note(heard, line)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr()
}

// HearDatagrams notes each datagram, and answers those that are queries.
func HearDatagrams(t testing.TB, network, address, heard string) net.Addr {
	t.Helper()
	conn, err := net.ListenPacket(network, address)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for data := make([]byte, 2048); ; {
			n, from, err := conn.ReadFrom(data)
			if err != nil {
				return
			}
			var m dnsmessage.Message
			isQuery := m.Unpack(data[:n]) == nil && len(m.Questions) == 1
			if note(heard, data[:n]); isQuery {
				_, _ = conn.WriteTo(answerTo(m), from)
			}
		}
	}()
	return conn.LocalAddr()
}

func answerTo(m dnsmessage.Message) []byte {
	q := m.Questions[0]
	m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
	address, known := farNames[q.Name.String()]
	if !known {
		address = Other
	}
	if !strings.HasSuffix(q.Name.String(), ".test.") {
		m.RCode = dnsmessage.RCodeNameError
	} else if q.Type == dnsmessage.TypeA {
		m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte(net.ParseIP(address).To4())}}}
	}
	answer, _ := m.Pack()
	return answer
}

func serveFar(t testing.TB, heard string) {
	t.Helper()
	// Go would probe for IPv6 only once, in whichever namespace came first, so each family is named.
	HearStreams(t, "tcp4", "0.0.0.0:80", heard)
	HearStreams(t, "tcp6", "[::]:80", heard)
	HearStreams(t, "tcp4", NameServer+":53", heard)
	HearDatagrams(t, "udp4", NameServer+":53", heard)
	HearDatagrams(t, "udp4", "0.0.0.0:80", heard)
	HearDatagrams(t, "udp6", "[::]:80", heard)
}

// Rerun runs the test binary again with these flags in a new near namespace, whose far side serves Registries.
func Rerun(t testing.TB, flags ...string) {
	t.Helper()
	heard := Enter(t, Registries())
	if heard == "" {
		t.Fatal("this test makes network namespaces, so run it through .ci/test-full")
	}
	cmd := exec.Command("/proc/self/exe", flags...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), Variable+"="+heard), os.Stdout, os.Stderr
	check(t, cmd.Run())
}
