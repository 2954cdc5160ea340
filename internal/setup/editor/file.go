package editor

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

type version struct {
	exists bool
	text   string
}

// A file is one that a plan has read, and may change.
type file struct {
	path           string
	old, new       version
	emptyOriginals emptyOriginals
	needsBackup    bool // the old text is a person's
}

// emptyOriginals holds, by JSON pointer, the old text of each object or list that was empty before install wrote into
// it. Uninstall restores these, and removes any other that it leaves empty.
type emptyOriginals map[string]string

// wholeFile is the key in emptyOriginals for a config that had no settings at all.
const wholeFile = "file"

func readVersion(path string) (version, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return version{}, nil
	case err != nil:
		return version{}, err
	case !info.Mode().IsRegular():
		return version{}, errors.New("it is not a file; move it away")
	case info.Size() > 256<<20:
		return version{}, errors.New("it is over the limit of 256 MB; move it away")
	}
	data, err := os.ReadFile(path)
	return version{true, string(data)}, err
}

func (p Place) read(path string) (*file, error) {
	old, err := readVersion(path)
	f := &file{path: path, old: old, new: old, emptyOriginals: emptyOriginals{}}
	if data, err := os.ReadFile(p.kept(path, "hollows")); err == nil && old.exists {
		_ = json.Unmarshal(data, &f.emptyOriginals) // on failure, only empty values are lost
	}
	return f, err
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// writable refuses a read-only file or a dangling link, which a rename would silently replace.
func (f *file) writable() error {
	if info, err := os.Stat(f.path); err == nil && info.Mode()&0o200 == 0 {
		return errors.New("it is read-only; make it writable")
	}
	if !f.old.exists && isLink(f.path) {
		return errors.New("it is a link to a file that does not exist; create that file, or remove the link")
	}
	return nil
}

var errRaced = errors.New("another program changed it just now, and its change was kept; run this again")

// save puts the new version in place, unless someone else has changed the file.
func (p Place) save(f *file) error {
	target := resolved(f.path)
	if err := p.makeFolder(filepath.Dir(target)); err != nil {
		return err
	}
	// The lock excludes another looptick. Hosts take no lock, so the file is compared again just before the rename.
	dir, err := os.Open(filepath.Dir(target))
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX) // some network file systems have no locks
	unchanged := func() error {
		now, err := readVersion(f.path)
		if err == nil && now != f.old {
			return errRaced
		}
		return err
	}
	if err := unchanged(); err != nil {
		return err
	}
	if err := p.backUp(f); err != nil {
		return fmt.Errorf("backing it up: %w", err)
	}
	if !f.new.exists {
		if err = unchanged(); err == nil {
			err = os.Remove(target)
		}
		p.pruneFolders(filepath.Dir(f.path))
		return errors.Join(err, p.saveEmptyOriginals(f.path, nil))
	}
	// A new user config is private, because hosts store keys there.
	mode := fs.FileMode(0o644)
	if p.Project == "" && f.needsBackup {
		mode = 0o600
	}
	if err := replace(target, f.new.text, mode, unchanged); err != nil {
		return err
	}
	return p.saveEmptyOriginals(f.path, f.emptyOriginals)
}

// replace writes a file atomically, if ready returns nil just before the rename. It keeps the mode and owner.
func replace(path, text string, mode fs.FileMode, ready func() error) error {
	old, statErr := os.Stat(path)
	if statErr == nil {
		mode = old.Mode().Perm()
	}
	temp, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".looptick-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.WriteString(text)
	if statErr == nil {
		owner := old.Sys().(*syscall.Stat_t)
		_ = temp.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away
		err = errors.Join(err, temp.Chmod(mode))
	}
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := ready(); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
