package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	descriptorDir = "/proc/self/fd"
	ownPath       = "/proc/self/exe"
	// hostSocket is a path to which the probe must be refused a connection. Here it need not be a socket.
	hostSocket = "/etc"
)

func ownProgram() (string, error) { return ownPath, nil }

func (p plan) wrap(program string) (string, []string) { return program, p.Args }

func supervisorCommand(namespaces bool) (*exec.Cmd, error) {
	attr := &syscall.SysProcAttr{Setsid: true}
	if namespaces {
		attr.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID
	}
	if namespaces && os.Geteuid() != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	return &exec.Cmd{Path: ownPath, SysProcAttr: attr}, nil
}

func makeUndumpable() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// startConfined starts the command from a thread that has confined itself, and that then ends. The other threads
// stay free, to answer the command's socket calls.
func startConfined(p plan) (pid int, err error) {
	if p.Namespaces {
		if err := enterNamespaces(p); err != nil {
			return 0, err
		}
	}
	if err := errors.Join(makeUndumpable(), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)); err != nil {
		return 0, err
	}
	var listener int
	started := make(chan struct{})
	go func() {
		defer close(started)
		runtime.LockOSThread() // It is never unlocked, so the thread ends with this function.
		if listener, err = confine(p); err == nil {
			pid, err = p.start()
		}
	}()
	if <-started; err != nil || pid == 0 || p.Fence == nil {
		return pid, err
	}
	// Without CAP_SYS_PTRACE, only the command's own user can read its memory. Root stays the real user, so that the command cannot signal us.
	if a := p.Account; a.separate() {
		if err := errors.Join(syscall.Setresgid(-1, a.GID, -1), syscall.Setresuid(-1, a.UID, -1)); err != nil {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			return 0, fmt.Errorf("taking the command's user: %w", err)
		}
	}
	go serveCalls(p, listener)
	return pid, nil
}

// confine prepares this thread to start the command, and returns the listener for its socket calls.
func confine(p plan) (listener int, err error) {
	err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if p.Account.separate() {
		// The command loses its capabilities as it changes user.
		err = errors.Join(err, unix.Setgroups(nil))
	} else {
		var none [2]unix.CapUserData
		err = errors.Join(err, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
	}
	if err != nil {
		return 0, fmt.Errorf("dropping privileges: %w", err)
	}
	if p.Fence == nil {
		return 0, nil
	}
	if err := restrictFiles(p.Fence); err != nil {
		return 0, err
	}
	return filterCalls(p.Fence.Open)
}

// asUser calls do with this thread seeing files as the account does.
func asUser(a account, do func()) {
	if a.separate() {
		// These calls report no errors.
		_, _ = unix.Setfsgid(a.GID), unix.Setfsuid(a.UID)
		defer func() { _, _ = unix.Setfsuid(os.Geteuid()), unix.Setfsgid(os.Getegid()) }()
	}
	do()
}

// signalAll signals every descendant of the supervisor. As it is a subreaper,
// that includes those whose parents have died.
func signalAll(_ int, sig syscall.Signal) {
	children := map[int][]int{}
	processes, _ := os.ReadDir("/proc")
	for _, entry := range processes {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := parentOf(pid)
			children[parent] = append(children[parent], pid)
		}
	}
	for queue := []int{os.Getpid()}; len(queue) > 0; queue = queue[1:] {
		for _, pid := range children[queue[0]] {
			_ = syscall.Kill(pid, sig)
			queue = append(queue, pid)
		}
		delete(children, queue[0])
	}
}

// parentOf returns 0 for a process that has gone.
func parentOf(pid int) (parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// A process chooses its name, which may hold brackets and spaces.
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
		parent, _ = strconv.Atoi(string(fields[1]))
	}
	return parent
}
