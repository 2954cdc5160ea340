// Package treecopy keeps two copies of a tree alike, and rewrites only what differs.
//
// One copy is kept where no command can reach it, and commands use the other. A file counts as untouched if its inode
// and its change time are as recorded. Only the kernel sets that time, and it does so on every change to a file's
// content, mode, owner, links or attributes. No command may be running during a call.
package treecopy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A Record says how a file or a folder stood in both copies when they were last alike. One with no name says nothing.
type Record struct {
	Name    string
	Stamps  [2]Stamp
	Size    int64     // of a file, or of all that a folder holds
	Entries []*Record // sorted by name
}

// A Stamp identifies one state of a file.
type Stamp struct {
	Inode   uint64
	Changed int64
}

// These index Stamps.
const (
	kept = iota
	used
)

func stampOf(st *unix.Stat_t) Stamp { return Stamp{st.Ino, st.Ctim.Nano()} }

func (r *Record) entry(name string) *Record {
	if r == nil {
		return nil
	}
	if i, found := slices.BinarySearchFunc(r.Entries, name, func(e *Record, name string) int { return strings.Compare(e.Name, name) }); found {
		return r.Entries[i]
	}
	return nil
}

// An Owner is who gets the files. The zero Owner leaves them ours.
type Owner struct{ UID, GID int }

// ErrChanged says that the kept copy is no longer as it was recorded.
var ErrChanged = errors.New("a kept file has changed")

// Restore makes the used copy like the kept one. was may be nil.
func Restore(keptDir, usedDir string, was *Record, owner Owner) (*Record, error) {
	return (&copier{from: kept, to: used, owner: owner}).run(keptDir, usedDir, was)
}

// Keep makes the kept copy like the used one, and calls copied with each file and link that it has written, one at a time.
func Keep(usedDir, keptDir string, was *Record, copied func(path string, link bool) error) (*Record, error) {
	return (&copier{from: used, to: kept, copied: copied}).run(usedDir, keptDir, was)
}

// Copy copies a tree once, with its links, modes and times.
func Copy(from, to string) error {
	_, err := Keep(from, to, nil, nil)
	return err
}

type copier struct {
	from, to int
	owner    Owner
	copied   func(path string, link bool) error

	stampsHold bool
	aside      string // holds the folders that are being replaced
	replaced   atomic.Int64
	pool       pool

	mu     sync.Mutex // guards latest, and calls of copied
	latest int64      // the latest change that this call has made
}

func (c *copier) run(from, to string, was *Record) (r *Record, err error) {
	if c.aside, err = os.MkdirTemp(filepath.Dir(to), ".replaced"); err != nil {
		return nil, err
	}
	if was != nil && was.Name == "" {
		was = nil
	}
	c.pool = make(pool, runtime.GOMAXPROCS(0))
	c.stampsHold = !inMemory(from) && !inMemory(c.aside)
	if r, err = c.sync(from, to, to, was, func() {}); err == nil {
		err = c.awaitClock()
	}
	return r, errors.Join(err, Remove(c.aside))
}

// inMemory reports whether a path is on tmpfs, where a write through mmap changes no time.
func inMemory(path string) bool {
	const tmpfs = 0x01021994
	var disk unix.Statfs_t
	return unix.Statfs(path, &disk) != nil || disk.Type == tmpfs
}

// awaitClock waits until the file system's coarse clock has moved, so that the next change gets a new time.
func (c *copier) awaitClock() error {
	for range 2500 {
		var st unix.Stat_t
		if err := errors.Join(os.Chmod(c.aside, 0o700), unix.Lstat(c.aside, &st)); err != nil || st.Ctim.Nano() > c.latest {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return errors.New("the file system keeps no change times")
}

// sync makes to like from. old is where its last version is now, or "", and unlock makes its folder writable. It
// returns nil for a socket, a pipe or a device, which is left out.
func (c *copier) sync(from, to, old string, was *Record, unlock func()) (*Record, error) {
	var source, have unix.Stat_t
	if err := unix.Lstat(from, &source); err != nil {
		return nil, &fs.PathError{Op: "lstat", Path: from, Err: err}
	}
	same := was != nil && was.Stamps[c.from] == stampOf(&source)
	if was != nil && !same && c.from == kept {
		return nil, fmt.Errorf("%w: %s", ErrChanged, from)
	}
	if old != "" && unix.Lstat(old, &have) != nil {
		old = ""
	}
	clean := same && old != "" && c.stampsHold && was.Stamps[c.to] == stampOf(&have)
	r := &Record{Name: filepath.Base(from), Size: source.Size}
	r.Stamps[c.from], r.Stamps[c.to] = stampOf(&source), stampOf(&have)

	kind := source.Mode & unix.S_IFMT
	isFolder, wasFolder := kind == unix.S_IFDIR, have.Mode&unix.S_IFMT == unix.S_IFDIR
	touched := !clean || old != to
	var err error
	if touched {
		unlock()
		if wasFolder {
			_ = os.Chmod(old, 0o700) // Only root can move a folder that it may not write.
		}
	}
	switch {
	case clean && old != to:
		old, err = to, os.Rename(old, to)
	case !clean && old == to:
		old = filepath.Join(c.aside, strconv.FormatInt(c.replaced.Add(1), 10))
		err = os.Rename(to, old)
	}
	switch {
	case err != nil:
	case isFolder && clean:
		err = c.syncEntries(from, to, to, r, was, true, sync.OnceFunc(func() {
			if !touched {
				touched, _ = true, os.Chmod(to, 0o700)
			}
		}))
	case isFolder:
		// A new folder takes in the untouched entries, so that nothing else of the old one is left.
		if !wasFolder {
			old = ""
		}
		if err = os.Mkdir(to, 0o700); err == nil {
			err = c.syncEntries(from, to, old, r, was, same, func() {})
		}
	case clean:
	case kind == unix.S_IFREG, kind == unix.S_IFLNK:
		err = c.copy(from, to, kind == unix.S_IFLNK)
	default:
		return nil, nil
	}
	if err == nil && (touched || c.owner.UID != 0 && int(have.Uid) != c.owner.UID) {
		r.Stamps[c.to], err = c.finish(to, &source, touched)
	}
	return r, err
}

// syncEntries syncs a folder's entries into r. listed says that was has their names.
func (c *copier) syncEntries(from, to, old string, r, was *Record, listed bool, unlock func()) error {
	var names []string
	if listed {
		for _, e := range was.Entries {
			names = append(names, e.Name)
		}
	} else {
		entries, err := os.ReadDir(from)
		if err != nil {
			return err
		}
		for _, e := range entries {
			names = append(names, e.Name())
		}
	}
	entries := make([]*Record, len(names))
	err := c.pool.each(len(names), func(i int) (err error) {
		name, oldEntry := names[i], ""
		if old != "" {
			oldEntry = old + "/" + name
		}
		entries[i], err = c.sync(from+"/"+name, to+"/"+name, oldEntry, was.entry(name), unlock)
		return err
	})
	r.Size, r.Entries = 0, slices.DeleteFunc(entries, func(e *Record) bool { return e == nil })
	for _, e := range r.Entries {
		r.Size += e.Size
	}
	return err
}

// copy shares a file's blocks where the file system can, since io.Copy asks the kernel to do the copying.
func (c *copier) copy(from, to string, link bool) (err error) {
	if link {
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	} else {
		err = copyFile(from, to)
	}
	if err != nil || c.copied == nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.copied(to, link)
}

// copyFile passes O_NONBLOCK, which means nothing for a file, as Go would otherwise set and clear it with four more calls.
func copyFile(from, to string) error {
	in, err := os.OpenFile(from, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// finish gives a path its owner and, if it was touched, its source's mode and times, on which build tools rely.
func (c *copier) finish(path string, source *unix.Stat_t, touched bool) (_ Stamp, err error) {
	if c.owner.UID != 0 {
		err = os.Lchown(path, c.owner.UID, c.owner.GID)
	}
	if touched && source.Mode&unix.S_IFMT != unix.S_IFLNK {
		err = errors.Join(err, unix.Chmod(path, uint32(source.Mode&0o1777))) //nolint:unconvert // The mode has 16 bits on macOS.
	}
	if touched {
		err = errors.Join(err, unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{source.Atim, source.Mtim}, unix.AT_SYMLINK_NOFOLLOW))
	}
	var st unix.Stat_t
	if err = errors.Join(err, unix.Lstat(path, &st)); err != nil {
		return Stamp{}, fmt.Errorf("%s: %w", path, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest = max(c.latest, st.Ctim.Nano())
	return stampOf(&st), nil
}
