package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/sys/gateway"
)

func (b *broker) connect(c call) error {
	s := b.socketOf(c)
	if s == nil {
		return unix.EISCONN // The broker forgets a socket once it has connected.
	}
	raw, err := c.address(1)
	if err != nil {
		return err
	}
	to := internetAddress(raw)
	switch direct := func(fd int) error { return connectNow(fd, raw) }; {
	case s.domain == unix.AF_UNIX:
		err = b.connectUnix(c, s, raw)
	case b.Open:
		err = s.use(direct)
	case s.kind == unix.SOCK_DGRAM && to.Port() == dnsPort:
		return b.giveResolver(c, s)
	case s.kind == unix.SOCK_DGRAM && to.IsValid() && !to.Addr().IsLoopback():
		// Programs connect to a far address to learn their own.
		return s.use(func(fd int) error { return unix.Connect(fd, loopbackAddress(s.domain, discardPort)) })
	case s.kind == unix.SOCK_DGRAM:
		return s.use(direct)
	case !to.IsValid():
		return unix.EAFNOSUPPORT
	case standIns.Contains(to.Addr()) || !gateway.IsOwn(to.Addr()):
		err = s.use(func(fd int) error { return b.tunnel(fd, s.domain, to) })
	case slices.Contains(b.ClosedPorts, to.Port()):
		return unix.ECONNREFUSED
	default:
		err = s.use(direct)
	}
	if s.kind != unix.SOCK_DGRAM && (err == nil || errors.Is(err, unix.EINPROGRESS)) {
		if b.forget(s); to.IsValid() && b.isService(to) {
			markOutside()
		}
	}
	return err
}

// isService reports whether an address is anything but the gateway, the command's own server, or a web or name server elsewhere.
func (b *broker) isService(to netip.AddrPort) bool {
	if _, own := b.listening.Load(int(to.Port())); own || to.Port() == dnsPort || to.Port() == b.Gateway.Port() {
		return false
	}
	return !slices.Contains([]uint16{80, 443, 8080, 8081, 8443}, to.Port()) || !standIns.Contains(to.Addr()) && (to.Addr().IsLoopback() || to.Addr().IsPrivate())
}

// noteListener remembers the port on which a socket, which may be nil, is about to listen.
func (b *broker) noteListener(s *socket) {
	if s == nil {
		return
	}
	_ = s.use(func(fd int) error {
		switch addr, _ := unix.Getsockname(fd); addr := addr.(type) {
		case *unix.SockaddrInet4:
			b.listening.Store(addr.Port, true)
		case *unix.SockaddrInet6:
			b.listening.Store(addr.Port, true)
		}
		return nil
	})
}

// connectNow connects a socket. On loopback the outcome is known at once, even if the socket does not block.
func connectNow(fd int, address []byte) error {
	err := rawCall(unix.SYS_CONNECT, fd, address)
	if errors.Is(err, unix.EINPROGRESS) {
		if again := rawCall(unix.SYS_CONNECT, fd, address); !errors.Is(again, unix.EALREADY) {
			return again
		}
	}
	return err
}

// internetAddress reads a sockaddr_in or a sockaddr_in6. Anything else gives an invalid address.
func internetAddress(raw []byte) netip.AddrPort {
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= 8:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:8])), binary.BigEndian.Uint16(raw[2:]))
	case family == unix.AF_INET6 && len(raw) >= 24:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:24])).Unmap(), binary.BigEndian.Uint16(raw[2:]))
	default:
		return netip.AddrPort{}
	}
}

// connectUnix allows the sockets that the command's own processes have made, and those in the fence's list.
func (b *broker) connectUnix(c call, s *socket, raw []byte) error {
	if len(raw) < 3 || raw[2] == 0 {
		b.mu.Lock()
		own := b.abstract[string(raw)]
		b.mu.Unlock()
		if !own {
			return unix.ECONNREFUSED
		}
		return s.use(func(fd int) error { return connectNow(fd, raw) })
	}
	path, _, _ := strings.Cut(string(raw[2:]), "\x00")
	if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		path = c.path("%s", rest)
	} else if !filepath.IsAbs(path) {
		path = c.path("cwd/%s", path)
	}
	// The socket is judged, and then connected to, by its open file, so that swapping a link in between gains nothing.
	target, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(target) }()
	entry := fmt.Sprint(descriptorDir, "/", target)
	if place, _ := os.Readlink(entry); !withinAny(place, b.Sockets) && !isCommands(entry) {
		return unix.EACCES
	} else if !withinAny(place, b.Write) && !isCommands(entry) {
		markOutside()
	}
	return s.use(func(fd int) error { return unix.Connect(fd, &unix.SockaddrUnix{Name: entry}) })
}

// isCommands reports whether a file belongs to a user that only the command's box runs as.
func isCommands(entry string) bool {
	var stat unix.Stat_t
	return os.Geteuid() != os.Getuid() && unix.Stat(entry, &stat) == nil && int(stat.Uid) == os.Geteuid()
}

const discardPort = 9

func loopbackAddress(domain int, port uint16) unix.Sockaddr {
	addr := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	if domain == unix.AF_INET6 {
		return &unix.SockaddrInet6{Addr: addr.As16(), Port: int(port)}
	}
	return &unix.SockaddrInet4{Addr: addr.As4(), Port: int(port)}
}

// tunnel connects a socket to the gateway, and has that connect it onward. The command sees an ordinary connection.
func (b *broker) tunnel(fd, domain int, to netip.AddrPort) error {
	if err := unix.Connect(fd, loopbackAddress(domain, b.Gateway.Port())); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return unix.ENETUNREACH
	}
	target := net.JoinHostPort(b.names.of(to.Addr()), strconv.Itoa(int(to.Port())))
	method := http.MethodConnect
	if flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); flags&unix.O_NONBLOCK != 0 {
		method, target = gateway.ConnectSoon, "http://"+target
	}
	answer, err := gateway.Ask(waiting(fd), method, target, gateway.Authorization(b.Token))
	if err == nil && answer.Status == http.StatusOK {
		return nil
	}
	// An address of the family AF_UNSPEC disconnects the socket.
	_ = rawCall(unix.SYS_CONNECT, fd, make([]byte, unix.SizeofSockaddrInet4))
	if answer.Status == http.StatusForbidden {
		return unix.EACCES
	}
	return unix.ECONNREFUSED
}

// waiting reads and writes a socket as if it blocked, without changing what the command has set.
type waiting int

func (w waiting) Read(p []byte) (int, error) {
	n, err := w.when(unix.POLLIN, func() (int, error) { return unix.Read(int(w), p) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (w waiting) Write(p []byte) (int, error) {
	return w.when(unix.POLLOUT, func() (int, error) { return unix.SendmsgN(int(w), p, nil, nil, unix.MSG_NOSIGNAL) })
}

func (w waiting) when(ready int16, do func() (int, error)) (int, error) {
	for {
		if n, err := do(); !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			return max(n, 0), err
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(w), Events: ready}}, -1) // The next try tells what happened.
	}
}

// ask puts one question to the gateway.
func (b *broker) ask(method, host string) gateway.Answer {
	conn, err := net.DialTCP("tcp4", nil, net.TCPAddrFromAddrPort(b.Gateway))
	if err != nil {
		return gateway.Answer{}
	}
	defer func() { _ = conn.Close() }()
	answer, _ := gateway.Ask(conn, method, "http://"+host, gateway.Authorization(b.Token))
	return answer
}
