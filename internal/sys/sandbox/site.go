// Package sandbox runs code that may be hostile: the agent, setup and checks.
//
// Each command runs under a supervisor, which is this program started again with
// an empty environment. It kills all that the command started once the command
// ends or looptick is gone. Three layers keep a command from what is not its
// own, each used where the machine allows it:
//
//   - As root, every box is an ordinary user of its own.
//   - Mount and PID namespaces hide other processes and the paths in Options.
//   - As root without namespaces, Options.Lock closes those paths by permission.
//
// Site.Gaps says what is not enforced. Beyond that a command keeps the network
// and whatever its user's file permissions allow. When looptick is not root,
// that user is the person who started it.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// Options says what commands must keep away from.
type Options struct {
	// Hide lists files, sockets and folders that commands must not read or reach.
	// Absent ones are skipped.
	Hide []string
	// ReadOnly lists folders that commands may read but not write. Hide may name
	// paths inside them.
	ReadOnly []string
	// Lock lets root without namespaces enforce Hide by taking the "other"
	// permission bits from those paths, from the first command until Close.
	Lock bool
}

// Site is a scratch folder and the boxes that run commands in it.
type Site struct {
	root           string
	claim          *os.File // locked for as long as the site is in use
	hide, readOnly []string
	ids            idRange // empty where boxes cannot have users of their own
	ready          func()  // sets the next three fields, once
	namespaces     bool
	locked         []lockedPath
	gaps           []string

	closing  context.Context
	stopAll  context.CancelFunc
	commands sync.RWMutex // read-locked by each running command
	spare    atomic.Pointer[supervisor]

	mu    sync.Mutex
	boxes map[string]*Box
}

// Open makes a site under TMPDIR, or under /tmp where commands could not use
// that, and removes the sites that dead processes left there. It also closes
// this process's memory and environment to other processes of its user.
func Open(o Options) (*Site, error) {
	if err := makeUndumpable(); err != nil {
		return nil, fmt.Errorf("protecting looptick's memory: %w", err)
	}
	s := &Site{hide: resolve(slices.Concat(o.Hide, serviceManagerSockets())), readOnly: resolve(o.ReadOnly), boxes: map[string]*Box{}}
	s.closing, s.stopAll = context.WithCancel(context.Background())
	if err := s.makeRoot(); err != nil {
		return nil, errors.Join(fmt.Errorf("making a scratch folder: %w; set TMPDIR to a writable folder", err), s.Close())
	}
	s.ids = usableIDs(s.claim)
	// Detection is deferred, because many uses of a site run no command.
	s.ready = sync.OnceFunc(func() { s.chooseLayers(o.Lock) })
	return s, nil
}

// Root returns the scratch folder, with no symbolic link in its path.
func (s *Site) Root() string { return s.root }

// Private returns a folder that only looptick can reach, on the same file
// system as Work.
func (s *Site) Private() string { return filepath.Join(s.root, "private") }

// Work returns the path at which looptick places the checkout in use. It
// creates, renames and removes it between commands.
func (s *Site) Work() string { return filepath.Join(s.root, "work") }

// Tools returns a folder that looptick writes and every box can read and run
// programs from. The "install" box can also write to what it was handed there.
func (s *Site) Tools() string { return filepath.Join(s.root, "tools") }

func (s *Site) boxesDir() string { return filepath.Join(s.root, "box") }

// Hide adds to Options.Hide, where namespaces can enforce it. No command may be running.
func (s *Site) Hide(paths []string) { s.hide = resolve(slices.Concat(s.hide, paths)) }

// Gaps says in plain sentences what this machine cannot enforce.
func (s *Site) Gaps() []string {
	s.ready()
	return slices.Clone(s.gaps)
}

// Close stops the commands that still run, restores what Lock changed and removes
// the scratch folder.
func (s *Site) Close() error {
	s.stopAll()
	s.commands.Lock()
	defer s.commands.Unlock()
	s.spare.Swap(nil).discard()
	err := errors.Join(s.unlock(), Remove(s.root))
	_ = s.claim.Close() // nothing was written to it
	return err
}

// resolve makes paths absolute, and follows the links in those that exist.
func resolve(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		if abs, err := filepath.Abs(path); err == nil {
			path = abs
		}
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if !slices.Contains(resolved, path) {
			resolved = append(resolved, path)
		}
	}
	return resolved
}
