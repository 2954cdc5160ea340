// Package cache keeps folders from one run of looptick to the next: on a person's disk, or in GitHub Actions' cache.
// It knows nothing of what they hold.
package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/looptick/looptick/internal/sys/treecopy"
)

// An Entry is a folder that one process has to itself until it calls Put.
type Entry struct {
	Key, Dir string
	// Size is how many bytes it holds, and Renewed says that enough has changed to be worth an upload. The user sets both.
	Size    int64
	Renewed bool

	lock *os.File
}

// These bound a Folder.
const (
	MaxFolder = 10 << 30
	maxUnused = 14 * 24 * time.Hour
)

// A Folder keeps entries in place, below Dir.
type Folder struct{ Dir string }

// Writable reports whether Put stores anything.
func (Folder) Writable() bool { return true }

// InPlace reports whether an entry's files stay where they are, and so keep their inodes.
func (Folder) InPlace() bool { return true }

// Take returns the entry for a key, which is empty if there was none. It needs no scratch folder.
func (f Folder) Take(_ context.Context, key, _ string) (*Entry, error) {
	e := &Entry{Key: key, Dir: filepath.Join(f.Dir, key)}
	err := os.MkdirAll(e.Dir, 0o700)
	if err == nil {
		e.lock, err = lock(e.Dir)
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

func lock(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(errors.New("another process is using "+dir), f.Close())
	}
	return f, nil
}

// sizeFile holds an entry's size. Its time is when the entry was last used.
const sizeFile = "size"

// Put gives an entry back, and removes those that have gone unused the longest, until the rest fit.
func (f Folder) Put(_ context.Context, e *Entry) error {
	err := errors.Join(os.WriteFile(filepath.Join(e.Dir, sizeFile), strconv.AppendInt(nil, e.Size, 10), 0o600), e.lock.Close())
	type stored struct {
		dir  string
		size int64
		used time.Time
	}
	var all []stored
	entries, _ := os.ReadDir(f.Dir)
	for _, entry := range entries {
		s := stored{dir: filepath.Join(f.Dir, entry.Name())}
		// An entry with no size was left by a process that died, or is in use.
		if info, err := os.Stat(filepath.Join(s.dir, sizeFile)); err == nil {
			text, _ := os.ReadFile(filepath.Join(s.dir, sizeFile))
			s.size, _ = strconv.ParseInt(string(text), 10, 64)
			s.used = info.ModTime()
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b stored) int { return b.used.Compare(a.used) })
	var total int64
	for _, s := range all {
		if total+s.size <= MaxFolder && time.Since(s.used) < maxUnused {
			total += s.size
		} else if held, lockErr := lock(s.dir); lockErr == nil {
			err = errors.Join(err, treecopy.Remove(s.dir), held.Close())
		}
	}
	return err
}
