package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// chooseLayers detects which isolation this machine supports, and records the gaps.
func (s *Site) chooseLayers(lock bool) {
	// Only a trial run can tell, because some systems grant a namespace and then refuse every mount in it.
	s.namespaces = true
	_, err := runSupervised(context.Background(), s.plan(""), Command{})
	s.namespaces = err == nil

	switch {
	case s.namespaces:
	case s.ids.empty():
		s.gap("Commands run as your own user and without namespaces (%v), so they can read and change "+
			"all that you can: your working tree, your credentials, the Docker socket, and each other's and looptick's files.", err)
		s.gap("Commands can read the environment of your other processes, and can outlive their turn by killing their supervisor.")
	default:
		s.relyOnPermissions(lock)
	}
	if runtime.GOOS != "linux" {
		s.gap("Commands are stopped by process group on this system, so a process that leaves its group keeps running.")
	}
}

func (s *Site) gap(format string, args ...any) { s.gaps = append(s.gaps, fmt.Sprintf(format, args...)) }

type lockedPath struct {
	path string
	mode fs.FileMode
}

// relyOnPermissions enforces Hide and ReadOnly with file permissions, where there are no namespaces.
func (s *Site) relyOnPermissions(lock bool) {
	for _, path := range s.hide {
		mode, open := openToOthers(path, 0o007)
		switch {
		case !open:
		case lock && os.Chmod(path, mode&^0o007) == nil:
			s.locked = append(s.locked, lockedPath{path, mode})
		default:
			s.gap("Commands can reach %s: it is open to every user, and this machine offers no mount namespace to hide it in.", path)
		}
	}
	for _, path := range s.readOnly {
		if _, open := openToOthers(path, 0o002); open {
			s.gap("Commands can write to %s: every user may, and this machine offers no mount namespace to protect it in.", path)
		}
	}
}

// openToOthers reports whether any user can reach path and has one of bits on it.
func openToOthers(path string, bits fs.FileMode) (mode fs.FileMode, open bool) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, false
	}
	return info.Mode(), info.Mode()&bits != 0 && othersCanEnter(filepath.Dir(path))
}

func (s *Site) unlock() error {
	var errs []error
	for _, l := range s.locked {
		if err := os.Chmod(l.path, l.mode); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	s.locked = nil
	return errors.Join(errs...)
}
