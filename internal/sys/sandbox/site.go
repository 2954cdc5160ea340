// Package sandbox runs code that may be hostile: the agent, setup and checks.
//
// Each command runs under a supervisor, which is this program started again with an empty environment. It puts
// a fence round the command, and kills all that the command started once the command ends or looptick is gone.
//
// On Linux, Landlock limits a command's files, and seccomp hands its socket calls to the supervisor, which connects it
// only to loopback and to its gateway. Neither needs a privilege, so the fence is the same in a container, as root and
// as an ordinary user. Where the machine allows it, each box also has a user of its own, and namespaces give it a /tmp
// and a list of processes of its own. On macOS the fence is a Seatbelt profile.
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

	"github.com/looptick/looptick/internal/sys/treecopy"
)

// Options are a site's settings.
type Options struct {
	// For is what the site is for, such as a repository. Sites for the same thing have the same path, unless they are open at once.
	For string
	// Hide lists files and folders that commands must not read, even if they lie in the system or in a toolchain.
	Hide []string
	// OwnTmp says that /tmp holds nothing of anyone else's, as in a job's container, so that commands may use it without namespaces too.
	OwnTmp bool
	// NoFence leaves only the boxes' own users and process lists, where the machine has those.
	NoFence bool
}

// Site is a scratch folder and the boxes that run commands in it.
type Site struct {
	root       string
	claim      *os.File // locked for as long as the site is in use
	home       string   // the person's
	hide       []string
	noFence    bool
	ownTmp     bool
	ids        idRange // empty where boxes cannot have users of their own
	toolchains func() []string
	ready      func() error // sets namespaces, once
	namespaces bool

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
	s := &Site{hide: resolve(o.Hide), noFence: o.NoFence, ownTmp: o.OwnTmp, boxes: map[string]*Box{}}
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) && home != "/" {
		s.home = resolve([]string{home})[0]
		s.hide = append(s.hide, s.home)
	}
	s.closing, s.stopAll = context.WithCancel(context.Background())
	if err := s.makeRoot(o.For); err != nil {
		return nil, errors.Join(fmt.Errorf("making a scratch folder: %w; set TMPDIR to a writable folder", err), s.Close())
	}
	s.ids = usableIDs(s.claim)
	// Detection is deferred, because many uses of a site run no command.
	s.ready, s.toolchains = sync.OnceValue(s.tryOut), sync.OnceValue(s.findToolchains)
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

// Home returns the path at which looptick places the HOME that goes with the checkout.
func (s *Site) Home() string { return filepath.Join(s.root, "home") }

// Tools returns a folder that looptick writes and every box can read and run
// programs from. The "install" box can also write to what it was handed there.
func (s *Site) Tools() string { return filepath.Join(s.root, "tools") }

func (s *Site) boxesDir() string { return filepath.Join(s.root, "box") }

// Hide adds to Options.Hide. No command may be running.
func (s *Site) Hide(paths []string) { s.hide = resolve(slices.Concat(s.hide, paths)) }

// Fenced reports whether commands run inside the fence.
func (s *Site) Fenced() bool { return !s.noFence }

// Close stops the commands that still run, and removes the scratch folder.
func (s *Site) Close() error {
	s.stopAll()
	s.commands.Lock()
	defer s.commands.Unlock()
	s.spare.Swap(nil).discard()
	err := treecopy.Remove(s.root)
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
