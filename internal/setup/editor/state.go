package editor

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// kept returns the path in the state folder of a backup or note for path.
func (p Place) kept(path, suffix string) string {
	sum := sha256.Sum256([]byte(resolved(path)))
	return filepath.Join(p.State, fmt.Sprintf("%x-%s.%s", sum[:6], strings.TrimLeft(filepath.Base(resolved(path)), "."), suffix))
}

func (p Place) keep(path, text string) error {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return fmt.Errorf("%w; set XDG_STATE_HOME to a folder that you can write to", err)
	}
	return replace(path, text, 0o600, func() error { return nil })
}

func (f *file) backedUp() bool { return f.needsBackup && f.old.exists && f.new != f.old }

func (p Place) backUp(f *file) error {
	if !f.backedUp() {
		return nil
	}
	if latest := p.kept(f.path, "1"); exists(latest) {
		if err := os.Rename(latest, p.kept(f.path, "2")); err != nil {
			return err
		}
	}
	return p.keep(p.kept(f.path, "1"), f.old.text)
}

func (p Place) saveEmptyOriginals(path string, h emptyOriginals) error {
	if len(h) == 0 {
		return os.RemoveAll(p.kept(path, "hollows"))
	}
	data, _ := json.Marshal(h) // strings always encode
	return p.keep(p.kept(path, "hollows"), string(data))
}

// makeFolder creates dir. If its nearest existing folder is empty, it records that, so that uninstall keeps it.
func (p Place) makeFolder(dir string) error {
	above := dir
	for ; !exists(above); above = filepath.Dir(above) {
		_ = os.Remove(p.kept(above, "empty")) // a note of an earlier folder with this name
	}
	if entries, err := os.ReadDir(above); err == nil && len(entries) == 0 {
		if err := p.keep(p.kept(above, "empty"), ""); err != nil {
			return err
		}
	}
	return os.MkdirAll(dir, 0o755)
}

// pruneFolders removes the folders that are left empty, up to one that was empty before.
func (p Place) pruneFolders(dir string) {
	for dir != p.Project && dir != p.Home && !exists(p.kept(dir, "empty")) && syscall.Rmdir(dir) == nil {
		dir = filepath.Dir(dir)
	}
}
