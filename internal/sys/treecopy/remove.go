package treecopy

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// removers is many more than there are cores, since freeing a file's blocks can wait for the disk.
const removers = 32

// Remove is os.RemoveAll that also copes with read-only folders, such as those
// of Go's module cache.
func Remove(path string) error {
	if filepath.IsAbs(path) && path == filepath.Clean(path) { // Another spelling could lead through a last link.
		make(pool, removers).remove(unix.AT_FDCWD, path)
	}
	if os.RemoveAll(path) == nil {
		return nil
	}
	// The second RemoveAll reports anything that the walk failed to fix.
	_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// remove removes what it can, many files at once. It walks by descriptor, so that no link leads it out of the tree.
func (c pool) remove(parent int, name string) {
	if unix.Unlinkat(parent, name, 0) == nil {
		return
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), name)
	names, _ := dir.Readdirnames(0)
	_ = c.each(len(names), func(i int) error {
		c.remove(fd, names[i])
		return nil
	})
	_, _ = dir.Close(), unix.Unlinkat(parent, name, unix.AT_REMOVEDIR)
}
