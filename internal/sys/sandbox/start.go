package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// startError says why a command could not start, with a shell's exit code for it.
type startError struct {
	code    int
	message string
}

func (e *startError) Error() string { return e.message }

// start starts the command's main process in a process group of its own.
func (p plan) start() (pid int, err error) {
	if len(p.Args) == 0 {
		return 0, nil
	}
	var env map[string]string
	var programs []string
	asUser(p.Account, func() {
		env = p.environment()
		if err = syscall.Chdir(p.Dir); err == nil {
			programs = lookUp(p.Args[0], env["PATH"])
		}
	})
	if err != nil {
		return 0, &startError{exitCannotRun, fmt.Sprintf("cannot enter %s: %v", p.Dir, err)}
	}
	attr := &syscall.ProcAttr{
		Env:   entries(env),
		Files: []uintptr{firstStream, firstStream + 1, p.stderr()},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	}
	if p.Account.separate() {
		attr.Sys.Credential = &syscall.Credential{Uid: uint32(p.Account.UID), Gid: uint32(p.Account.GID)}
	}
	refused := &startError{exitNotFound, p.Args[0] + ": command not found"}
	for _, program := range programs {
		program, args := p.wrap(program)
		pid, err := syscall.ForkExec(program, args, attr)
		switch {
		case err == nil:
			return pid, nil
		case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.ENOMEM):
			return 0, err // the machine's fault, not the command's
		case errors.Is(err, syscall.ENOENT):
			refused = &startError{exitNotFound, program + ": not found, or its interpreter is missing"}
		default:
			refused = &startError{exitCannotRun, fmt.Sprintf("%s: %v", program, err)}
		}
	}
	return 0, refused
}

// lookUp returns the files that name may stand for, in the order to try them.
func lookUp(name, path string) []string {
	if strings.Contains(name, "/") {
		return []string{name}
	}
	var found []string
	for _, dir := range filepath.SplitList(path) {
		file := cmp.Or(dir, ".") + "/" + name
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			found = append(found, file)
		}
	}
	return found
}
