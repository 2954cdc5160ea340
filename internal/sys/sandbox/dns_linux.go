package sandbox

import (
	"encoding/binary"
	"errors"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/sys/gateway"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// standIns are the addresses that a command is given for names. They are reserved for benchmarks, so no real host has
// one, and a connection to one tells the gateway which name was meant.
var standIns = netip.MustParsePrefix("198.18.0.0/15")

// names pairs the names that a command has looked up with their stand-ins.
type names struct {
	mu   sync.Mutex
	list []string
}

func (n *names) address(name string) [4]byte {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.list, name) {
		n.list = append(n.list, name)
	}
	addr := standIns.Addr().As4()
	binary.BigEndian.PutUint16(addr[2:], uint16(slices.Index(n.list, name)+1))
	return addr
}

// of returns the name that an address stands for, or else the address.
func (n *names) of(addr netip.Addr) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if standIns.Contains(addr) {
		if i := int(binary.BigEndian.Uint16(addr.AsSlice()[2:])); i > 0 && i <= len(n.list) {
			return n.list[i-1]
		}
	}
	return addr.String()
}

// giveResolver replaces a UDP socket that is being connected to a name server by one whose other end the broker answers.
func (b *broker) giveResolver(c call, s *socket) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(pair[1]) }()
	ours := os.NewFile(uintptr(pair[0]), "resolver")
	err = s.use(func(fd int) error {
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		return errors.Join(err, unix.SetNonblock(pair[1], flags&unix.O_NONBLOCK != 0))
	})
	if err == nil {
		_, err = ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD,
			&newFile{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, ours: uint32(pair[1]), theirs: uint32(c.args[0]), o: unix.O_CLOEXEC})
	}
	b.forget(s)
	go func() {
		defer closeAll(ours)
		for query := make([]byte, 4096); ; {
			n, err := ours.Read(query)
			if err != nil {
				return
			}
			_, _ = ours.Write(b.resolve(query[:n])) // The next read tells if the command has gone.
		}
	}()
	return err
}

// resolve answers a query. No query leaves this machine unless the gateway allows its name.
func (b *broker) resolve(query []byte) []byte {
	var m dnsmessage.Message
	if m.Unpack(query) != nil || len(m.Questions) != 1 {
		return nil
	}
	q := m.Questions[0]
	m = dnsmessage.Message{Header: dnsmessage.Header{ID: m.ID, Response: true, RecursionDesired: true, RecursionAvailable: true}, Questions: m.Questions}
	name := strings.ToLower(strings.TrimSuffix(q.Name.String(), "."))
	var found gateway.Answer
	if strings.HasSuffix("."+name, ".localhost") {
		found = gateway.Answer{Status: http.StatusNoContent, Header: http.Header{gateway.Loopback: {"true"}}}
	} else if (q.Type == dnsmessage.TypeA || q.Type == dnsmessage.TypeAAAA) && plainName.MatchString(name) {
		found = b.ask(gateway.Lookup, name)
	}
	switch {
	case found.Status != http.StatusNoContent:
		m.RCode = dnsmessage.RCodeNameError
	case q.Type == dnsmessage.TypeA:
		addr := [4]byte{127, 0, 0, 1}
		if found.Header.Get(gateway.Loopback) == "" {
			addr = b.names.address(name)
		}
		m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: addr}}}
	}
	answer, _ := m.Pack() // It holds only what was just unpacked.
	return answer
}

var plainName = lazyregexp.MustCompile(`^[\w.-]+$`)
