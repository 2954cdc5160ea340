package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A record is what a Worktree has put at one path.
type record struct {
	// A folder's id is "" once anything under it is missing.
	Entry
	inner map[string]*record // nil unless it is a folder or a submodule
	// stamp is nil for a file that is too new to tell a change by.
	stamp *stamp
}

// A stamp is what the kernel says of a file. Nothing can alter the file, its
// mode or its links without moving ctime, and only root can set that.
type stamp struct {
	ctime, mtime   unix.Timespec
	size           int64
	inode          uint64
	mode, uid, gid uint32
}

func stampAt(dir int, name string) (stamp, error) {
	var s unix.Stat_t
	err := unix.Fstatat(dir, name, &s, unix.AT_SYMLINK_NOFOLLOW)
	return stamp{s.Ctim, s.Mtim, s.Size, s.Ino, uint32(s.Mode), s.Uid, s.Gid}, err //nolint:unconvert // Mode is narrower on macOS
}

// stampsTell reports whether dir is on ext4, XFS or Btrfs. On others, such as
// tmpfs, a write through a memory map may leave ctime as it was.
func stampsTell(dir string) bool {
	var s unix.Statfs_t
	return unix.Statfs(dir, &s) == nil && slices.Contains([]int64{0xEF53, 0x58465342, 0x9123683E}, int64(s.Type)) //nolint:unconvert // Type is narrower on macOS
}

// outlast returns once any change to a file would get a later ctime than all so far. The kernel's clock is coarse.
func outlast(dir string) error {
	probe, err := os.CreateTemp(dir, "clock")
	if err != nil {
		return err
	}
	defer func() { _, _ = probe.Close(), os.Remove(probe.Name()) }()
	first, err := stampAt(unix.AT_FDCWD, probe.Name())
	for err == nil {
		if err = probe.Chmod(0o600); err != nil {
			break
		}
		if now, err := stampAt(unix.AT_FDCWD, probe.Name()); err != nil || now.ctime.Nano() > first.ctime.Nano() {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return err
}

// inFolder opens a folder by descriptor, so that no link can lead a walk out of the checkout.
func inFolder(parent int, name string, use func(fd int, names []string) error) error {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: name, Err: err}
	}
	dir := os.NewFile(uintptr(fd), name)
	names, err := dir.Readdirnames(0)
	if err == nil {
		err = use(fd, names)
	}
	return errors.Join(err, dir.Close())
}

// take returns the record of what git has just checked out for e. What is in no
// tree, as the git directory is not, has no Entry.
func (r *Repo) take(parent int, name string, e Entry) (*record, error) {
	s, err := stampAt(parent, name)
	rec := &record{Entry: e, stamp: &s}
	if err != nil || s.mode&unix.S_IFMT != unix.S_IFDIR {
		return rec, err
	}
	var f folder
	if e.Mode == modeFolder {
		if f, err = r.readFolder(e.SHA); err != nil {
			return nil, err
		}
	}
	rec.inner = make(map[string]*record, len(f))
	return rec, inFolder(parent, name, func(fd int, names []string) (err error) {
		for _, name := range names {
			if rec.inner[name], err = r.take(fd, name, f[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

// A stray is a path that is not as its folder's record has it.
type stray struct {
	path string
	in   *record
	was  *record // nil if it is new
	mode uint32  // 0 if it is gone
}

// strays compares a folder with its record, and does not look inside what differs.
func (w *Worktree) strays(rec *record, parent int, name, path string) (found []stray, err error) {
	err = inFolder(parent, name, func(fd int, names []string) (failed error) {
		known := 0
		var beside []func() ([]stray, error)
		// They use fd, which must outlive them.
		defer func() {
			for _, wait := range beside {
				more, moreErr := wait()
				found, failed = append(found, more...), errors.Join(failed, moreErr)
			}
		}()
		for _, name := range names {
			now, err := stampAt(fd, name)
			was := rec.inner[name]
			if was != nil {
				known++
			}
			switch {
			case err != nil:
				return err
			case was != nil && was.inner != nil && w.plainFolder(now):
				beside = append(beside, share(func() ([]stray, error) { return w.strays(was, fd, name, filepath.Join(path, name)) }))
			case was == nil, was.stamp == nil, *was.stamp != now:
				found = append(found, stray{filepath.Join(path, name), rec, was, now.mode})
			}
		}
		if known == len(rec.inner) {
			return nil
		}
		slices.Sort(names)
		for name, was := range rec.inner {
			if _, present := slices.BinarySearch(names, name); !present {
				found = append(found, stray{filepath.Join(path, name), rec, was, 0})
			}
		}
		return nil
	})
	return found, err
}

// walkers are the goroutines that may walk at once. A walk is nearly all system calls.
var walkers = make(chan struct{}, 8)

// share does a part of a walk beside its caller if a walker is free, and else at once.
func share(walk func() ([]stray, error)) (wait func() ([]stray, error)) {
	once := sync.OnceValues(walk)
	select {
	case walkers <- struct{}{}:
		go func() {
			_, _ = once()
			<-walkers
		}()
	default:
		_, _ = once()
	}
	return once
}

// plainFolder reports whether a stamp is a folder's, with the mode and owner that a checkout gives it.
func (w *Worktree) plainFolder(s stamp) bool {
	top := w.top.stamp
	return s.mode == top.mode && s.uid == top.uid && s.gid == top.gid
}
