package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A broker answers a command's socket calls. It makes each socket itself and keeps a copy, so that it can connect the
// socket to an address that it has checked. Letting the command's own connect go on would not do: another thread
// could change the address after the check. Docker forbids taking a copy of a socket later.
type broker struct {
	*fence
	listener int
	udp      func(domain, kind int) (int, error)
	names    names
	// namespaces says that UDP works on loopback, and noted that the gateway knows where it does not.
	namespaces bool
	noted      sync.Once
	listening  sync.Map // the command's own ports

	mu       sync.Mutex
	sockets  map[uint64]*socket // by inode, until they connect or listen
	abstract map[string]bool    // the abstract Unix addresses that the command has bound
}

// A socket is the broker's copy of one that a command has.
type socket struct {
	file         *os.File
	domain, kind int
	inUse        sync.RWMutex
	inode        uint64
	theirs       string // its entry in /proc
}

// errContinue has the kernel carry out a call, which is safe only where its arguments do not matter.
var errContinue = errors.New("continue")

// forgetEvery bounds how long the broker's copy keeps a port that the command has closed.
const forgetEvery = 50 * time.Millisecond

func serveCalls(p plan, listener int) {
	b := &broker{fence: p.Fence, listener: listener, namespaces: p.Namespaces, udp: udpSockets(p), sockets: map[uint64]*socket{}, abstract: map[string]bool{}}
	go func() {
		for range time.Tick(forgetEvery) {
			b.forgetClosed()
		}
	}()
	// This only makes waking faster, so an older kernel's refusal does no harm.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		var c call
		switch _, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &c); {
		case errors.Is(err, unix.ENOENT): // The caller has died, and perhaps the last.
			time.Sleep(time.Millisecond)
		case err != nil:
			_ = unix.Close(listener) // Every later call then fails.
			return
		default:
			// A signal can interrupt a call until it is received, so this loop does nothing else.
			go func() { b.answer(c, b.serve(c)) }()
		}
	}
}

func (b *broker) serve(c call) error {
	switch c.number {
	case unix.SYS_SOCKET:
		return b.create(c)
	case unix.SYS_CONNECT:
		return b.connect(c)
	case unix.SYS_BIND:
		return b.bind(c)
	case unix.SYS_LISTEN:
		s := b.socketOf(c)
		b.noteListener(s)
		b.forget(s)
		return errContinue
	default:
		return b.noteDatagram(c)
	}
}

// errAnswered says that a call has had its answer.
var errAnswered = errors.New("answered")

func (b *broker) answer(c call, err error) {
	r := reply{id: c.id}
	switch errno, _ := errors.AsType[unix.Errno](err); {
	case errors.Is(err, errAnswered):
		return
	case errors.Is(err, errContinue):
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case err != nil:
		r.errno = -int32(cmp.Or(errno, unix.ECONNREFUSED))
	}
	_, _ = ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &r) // The caller may have died.
}

func (b *broker) create(c call) error {
	const kindMask = 0xf
	domain, flags, protocol := int(int32(c.args[0])), int(int32(c.args[1])), int(int32(c.args[2]))
	kind, internet := flags&kindMask, domain == unix.AF_INET || domain == unix.AF_INET6
	var fd int
	var err error
	switch {
	case domain == unix.AF_NETLINK && protocol == unix.NETLINK_ROUTE:
		return errContinue // It only lists the machine's addresses.
	case !internet && domain != unix.AF_UNIX:
		return unix.EAFNOSUPPORT
	case b.Open, !internet && (kind == unix.SOCK_STREAM || kind == unix.SOCK_SEQPACKET):
		fd, err = unix.Socket(domain, flags|unix.SOCK_CLOEXEC, protocol)
	case internet && kind == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP):
		fd, err = loopbackSocket(domain, flags)
	case internet && kind == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP):
		fd, err = b.udp(domain, flags)
	case internet:
		return unix.EPROTONOSUPPORT
	default:
		return unix.EACCES
	}
	if err != nil {
		return err
	}
	s := &socket{file: os.NewFile(uintptr(fd), "socket"), domain: domain, kind: kind, inode: inodeOf(fmt.Sprint(descriptorDir, "/", fd))}
	process := processOf(c)
	// The command may connect as soon as it has the socket, and must then find it here.
	b.mu.Lock()
	defer b.mu.Unlock()
	theirs, err := ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &newFile{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, ours: uint32(fd), o: uint32(flags & unix.O_CLOEXEC)})
	if err != nil {
		closeAll(s.file)
		return err
	}
	s.theirs, b.sockets[s.inode] = fmt.Sprintf("/proc/%s/fd/%d", process, theirs), s
	return errAnswered
}

// loopbackSocket returns a socket that the kernel keeps on loopback, also when it listens. Only a privileged process can undo that.
func loopbackSocket(domain, flags int) (int, error) {
	fd, err := unix.Socket(domain, flags|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err := unix.BindToDevice(fd, "lo"); err != nil {
		return 0, errors.Join(err, unix.Close(fd))
	}
	return fd, nil
}

// processOf returns the id of the caller's process, which outlasts its thread.
func processOf(c call) string {
	status, _ := os.ReadFile(c.path("status"))
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	id, _, _ := strings.Cut(rest, "\n")
	return id
}

// inodeOf returns the inode of the socket behind an entry in /proc, or 0.
func inodeOf(entry string) uint64 {
	var stat unix.Stat_t
	if unix.Stat(entry, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return 0
	}
	return stat.Ino
}

// socketOf returns the broker's copy of the call's socket, or nil.
func (b *broker) socketOf(c call) *socket {
	inode := inodeOf(c.path("fd/%d", int32(c.args[0])))
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sockets[inode]
}

// forget drops the broker's copy of a socket, which may be nil, so that the command's close ends it.
func (b *broker) forget(s *socket) {
	if s != nil {
		b.mu.Lock()
		delete(b.sockets, s.inode)
		b.mu.Unlock()
		s.release()
	}
}

func (b *broker) forgetClosed() {
	b.mu.Lock()
	held := slices.Collect(maps.Values(b.sockets))
	b.mu.Unlock()
	for _, s := range held {
		if !s.isHeld() {
			b.forget(s)
		}
	}
}

// isHeld reports whether the process that made a socket still has it, under any number.
func (s *socket) isHeld() bool {
	if inodeOf(s.theirs) == s.inode {
		return true
	}
	dir := filepath.Dir(s.theirs)
	open, _ := os.ReadDir(dir)
	return slices.ContainsFunc(open, func(e os.DirEntry) bool { return inodeOf(dir+"/"+e.Name()) == s.inode })
}

// release closes the socket at once, or when its use ends.
func (s *socket) release() {
	if !s.inUse.TryLock() {
		go closeAll(s.file)
		return
	}
	defer s.inUse.Unlock()
	closeAll(s.file)
}

// use calls do with the socket's descriptor, which stays open meanwhile.
func (s *socket) use(do func(fd int) error) error {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	raw, err := s.file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = do(int(fd)) }); closed != nil {
		return unix.EBADF
	}
	return err
}

func (b *broker) bind(c call) error {
	b.forgetClosed() // A program that looks for a free port binds it again at once.
	raw, err := c.address(1)
	s := b.socketOf(c)
	if s == nil || err != nil || s.domain != unix.AF_UNIX || len(raw) < 3 || raw[2] != 0 {
		return errContinue // Landlock decides where a socket's file may be made.
	}
	if err := s.use(func(fd int) error { return rawCall(unix.SYS_BIND, fd, raw) }); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.abstract[string(raw)] = true
	return nil
}

func rawCall(number uintptr, fd int, address []byte) error {
	if _, _, errno := unix.Syscall(number, uintptr(fd), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address))); errno != 0 {
		return errno
	}
	return nil
}
