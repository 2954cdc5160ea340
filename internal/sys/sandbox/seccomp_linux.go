package sandbox

import (
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A call is a system call that waits for the supervisor's answer, as struct seccomp_notif has it.
type call struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// A reply is struct seccomp_notif_resp.
type reply struct {
	id    uint64
	_     int64 // the result, which is always 0
	errno int32
	flags uint32
}

// newFile is struct seccomp_notif_addfd.
type newFile struct {
	id                     uint64
	flags, ours, theirs, o uint32
}

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// A rule answers a system call, always or when a test of one argument holds.
type rule struct {
	number, answer uint32
	test           uint16 // BPF_JEQ or BPF_JSET, or 0 for none
	argument       uint32 // the offset of a 32-bit word
	value          uint32
}

func lowWord(argument uint32) uint32 { return 16 + 8*argument }

func failWith(errno unix.Errno) uint32 { return unix.SECCOMP_RET_ERRNO | uint32(errno) }

func rules(open bool) []rule {
	const ask = unix.SECCOMP_RET_USER_NOTIF
	all := []rule{
		{number: unix.SYS_SOCKET, answer: ask}, {number: unix.SYS_CONNECT, answer: ask},
		{number: unix.SYS_BIND, answer: ask}, {number: unix.SYS_LISTEN, answer: ask},
		// io_uring makes calls that no filter sees.
		{number: unix.SYS_IO_URING_SETUP, answer: failWith(unix.ENOSYS)},
		// A process that made itself undumpable would hide its addresses from the supervisor, so that succeeds with no effect.
		{unix.SYS_PRCTL, failWith(0), unix.BPF_JEQ, lowWord(0), unix.PR_SET_DUMPABLE},
	}
	if open {
		return all
	}
	// With Fast Open, a send connects. A Unix datagram socket can send to any of the host's without connecting.
	return append(all,
		rule{unix.SYS_SENDTO, failWith(unix.EOPNOTSUPP), unix.BPF_JSET, lowWord(3), unix.MSG_FASTOPEN},
		rule{unix.SYS_SENDMSG, failWith(unix.EOPNOTSUPP), unix.BPF_JSET, lowWord(2), unix.MSG_FASTOPEN},
		rule{unix.SYS_SENDMMSG, failWith(unix.EOPNOTSUPP), unix.BPF_JSET, lowWord(3), unix.MSG_FASTOPEN},
		rule{unix.SYS_SOCKETPAIR, failWith(unix.EACCES), unix.BPF_JSET, lowWord(1), unix.SOCK_DGRAM},
		rule{unix.SYS_SENDTO, ask, unix.BPF_JSET, lowWord(5), math.MaxUint32},
	)
}

// filterCalls makes the socket calls of this thread, and of what it starts, wait for whoever reads the returned listener.
func filterCalls(open bool) (listener int, err error) {
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	unless := func(test uint16, value uint32, skip uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: skip}
	}
	answer := func(value uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: value} }
	// Programs for another architecture, x32 included, number their calls otherwise.
	const number, architecture, x32 = 0, 4, 1 << 30
	filter := []unix.SockFilter{
		load(architecture), unless(unix.BPF_JEQ, architectures[runtime.GOARCH], 2),
		load(number), unless(unix.BPF_JGE, x32, 1), answer(failWith(unix.ENOSYS)),
	}
	for _, r := range rules(open) {
		if r.test == 0 {
			filter = append(filter, load(number), unless(unix.BPF_JEQ, r.number, 1), answer(r.answer))
		} else {
			filter = append(filter, load(number), unless(unix.BPF_JEQ, r.number, 3), load(r.argument), unless(r.test, r.value, 1), answer(r.answer))
		}
	}
	filter = append(filter, answer(unix.SECCOMP_RET_ALLOW))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// A signal must not restart a call that the supervisor has begun to carry out.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, fmt.Errorf("the kernel refuses a seccomp listener (%w)", errno)
	}
	return int(fd), nil
}

func ioctl[T any](fd int, request uintptr, argument *T) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
		if errno == 0 {
			return int(result), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// path returns one of the caller's entries in /proc.
func (c call) path(format string, args ...any) string {
	return fmt.Sprintf("/proc/%d/", c.thread) + fmt.Sprintf(format, args...)
}

// address returns a copy of the socket address in two of the call's arguments.
func (c call) address(pointer int) ([]byte, error) {
	length := uint32(c.args[pointer+1])
	if length < 2 || length > unix.SizeofSockaddrAny+16 {
		return nil, unix.EINVAL
	}
	memory, err := unix.Open(c.path("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, unix.EACCES
	}
	defer func() { _ = unix.Close(memory) }()
	raw := make([]byte, length)
	if n, _ := unix.Pread(memory, raw, int64(c.args[pointer])); n != len(raw) {
		return nil, unix.EFAULT
	}
	return raw, nil
}
