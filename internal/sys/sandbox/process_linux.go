package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const descriptorDir = "/proc/self/fd"

func supervisorCommand(namespaces bool) (*exec.Cmd, error) {
	attr := &syscall.SysProcAttr{Setsid: true}
	if namespaces {
		attr.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID
	}
	if namespaces && os.Geteuid() != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		// CAP_DAC_READ_SEARCH finds a path to hide even if a command made its folder unreadable.
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_READ_SEARCH}
	}
	return &exec.Cmd{Path: "/proc/self/exe", SysProcAttr: attr}, nil
}

func makeUndumpable() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// confine prepares the supervisor's thread to start the command.
func confine(p plan) error {
	if p.Namespaces {
		if err := enterNamespaces(p); err != nil {
			return err
		}
	}
	err := errors.Join(
		makeUndumpable(),
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
	)
	if p.Account.separate() {
		// The command loses its capabilities as it changes user.
		err = errors.Join(err, unix.Setgroups(nil))
	} else {
		var none [2]unix.CapUserData
		err = errors.Join(err, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
	}
	if err != nil {
		return fmt.Errorf("dropping privileges: %w", err)
	}
	return nil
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
