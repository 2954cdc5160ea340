package treecopy

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Remove is os.RemoveAll that also copes with read-only folders, such as those
// of Go's module cache.
func Remove(path string) error {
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
