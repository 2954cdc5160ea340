//go:build !linux

package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

const descriptorDir = "/dev/fd"

func supervisorCommand(namespaces bool) (*exec.Cmd, error) {
	if namespaces {
		return nil, errors.New("only Linux has them")
	}
	self, err := os.Executable()
	return &exec.Cmd{Path: self, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}, err
}

// These systems have only users and process groups, as Site.Gaps says.

func makeUndumpable() error                  { return nil }
func confine(plan) error                     { return nil }
func asUser(_ account, do func())            { do() }
func signalAll(main int, sig syscall.Signal) { _ = syscall.Kill(-main, sig) }
