package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/sys/gateway"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// installBox is the one box that may write in Tools.
const installBox = "install"

// Box runs commands that share a HOME and a TMPDIR, which no other box can read.
type Box struct {
	site     *Site
	name     string
	account  account
	policy   Policy
	traffic  gateway.Log
	siteHome bool
}

// Box returns the box with this name, such as "agent" or "check", and makes it on
// first use. As root it runs as the user looptick-NAME, or under an unused id
// where there is no such user.
func (s *Site) Box(name string) (*Box, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b, ok := s.boxes[name]; ok {
		return b, nil
	}
	if name != filepath.Base(name) {
		return nil, fmt.Errorf("%q cannot name a box: use one word", name)
	}
	b := &Box{site: s, name: name}
	b.account = s.accountFor(b.userName())
	if err := b.makeFolders(); err != nil {
		return nil, fmt.Errorf("making the %s box: %w", name, err)
	}
	s.boxes[name] = b
	return b, nil
}

func (b *Box) makeFolders() error {
	if err := mkdir(b.root(), 0o750); err != nil {
		return err
	}
	err := errors.Join(mkdir(b.Home(), 0o700), mkdir(b.Temp(), 0o700), mkdir(b.Dir(), 0o755), mkdir(b.SlashTmp(), 0o777|fs.ModeSticky))
	if err != nil || !b.account.separate() {
		return err
	}
	return errors.Join(os.Chown(b.root(), 0, b.account.GID), b.Own(b.Home()), b.Own(b.Temp()))
}

// Reset removes all that the box's commands have left in its folders. None may be running.
func (b *Box) Reset() error {
	b.siteHome = false
	if err := errors.Join(treecopy.Remove(b.root()), b.site.clearShared()); err != nil {
		return err
	}
	return b.makeFolders()
}

// clearShared removes what the boxes' own users have left in the folders that all users share, where no namespace replaces those.
func (s *Site) clearShared() (err error) {
	if s.ids.empty() || s.ready() != nil || s.namespaces && s.Fenced() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, dir := range sharedFolders {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			for _, b := range s.boxes {
				if path := filepath.Join(dir, e.Name()); b.Owns(path) {
					err = errors.Join(err, treecopy.Remove(path))
				}
			}
		}
	}
	return err
}

func (b *Box) userName() string { return "looptick-" + b.name }
func (b *Box) root() string     { return filepath.Join(b.site.boxesDir(), b.name) }

// Name returns the name that the box was made by.
func (b *Box) Name() string { return b.name }

// Temp returns the TMPDIR of the box's commands.
func (b *Box) Temp() string { return filepath.Join(b.root(), "tmp") }

// SlashTmp returns the folder that the box's commands see as /tmp, where there are namespaces.
func (b *Box) SlashTmp() string { return filepath.Join(b.root(), "slash-tmp") }

// Home returns the HOME of the box's commands.
func (b *Box) Home() string {
	if b.siteHome {
		return b.site.Home()
	}
	return filepath.Join(b.root(), "home")
}

// UseSiteHome gives the box's commands the site's Home, until the next Reset. The caller makes that folder.
func (b *Box) UseSiteHome() { b.siteHome = true }

// User returns the box's own user, or the zero Owner if it has none.
func (b *Box) User() treecopy.Owner { return treecopy.Owner(b.account) }

// Dir returns a folder of the box's own outside the checkout. As root only
// looptick can write to it, so it can safely make folders there and Own them.
func (b *Box) Dir() string { return filepath.Join(b.root(), "dir") }

// Owns reports whether a file belongs to the box's user, where the box has a user of its own.
func (b *Box) Owns(path string) bool {
	var stat unix.Stat_t
	return b.account.separate() && unix.Lstat(path, &stat) == nil && int(stat.Uid) == b.account.UID
}

// Own hands a file or a tree to the box's user, without following links. It does
// nothing where the box runs as looptick's own user.
func (b *Box) Own(path string) error {
	if !b.account.separate() {
		return nil
	}
	if err := b.own(unix.AT_FDCWD, filepath.Clean(path)); err != nil {
		return fmt.Errorf("handing %s to the %s box: %w", path, b.name, err)
	}
	return nil
}

// own walks by descriptor, so that a folder swapped for a link during the walk
// cannot lead it out of the tree.
func (b *Box) own(parent int, name string) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return unix.Fchownat(parent, name, b.account.UID, b.account.GID, unix.AT_SYMLINK_NOFOLLOW)
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	dir := os.NewFile(uintptr(fd), name)
	defer closeAll(dir)
	names, err := dir.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, child := range names {
		if err := b.own(fd, child); err != nil {
			return err
		}
	}
	return dir.Chown(b.account.UID, b.account.GID)
}
