//go:build !linux

package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

const (
	descriptorDir = "/dev/fd"
	hostSocket    = "/private/var/run/mDNSResponder"
)

func supervisorCommand(namespaces bool) (*exec.Cmd, error) {
	if namespaces {
		return nil, errors.New("only Linux has them")
	}
	self, err := os.Executable()
	return &exec.Cmd{Path: self, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}, err
}

func ownProgram() (string, error) {
	self, err := os.Executable()
	return resolve([]string{self})[0], err
}

// wrap returns the program and the arguments that start a command inside its fence.
func (p plan) wrap(program string) (string, []string) {
	if p.Fence == nil {
		return program, p.Args
	}
	args := seatbelt(p.Fence, append([]string{program}, p.Args[1:]...))
	return args[0], args
}

// These systems have no namespaces, and stop a command by its process group.

func makeUndumpable() error                  { return nil }
func startConfined(p plan) (int, error)      { return p.start() }
func asUser(_ account, do func())            { do() }
func signalAll(main int, sig syscall.Signal) { _ = syscall.Kill(-main, sig) }
