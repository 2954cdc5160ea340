package programs

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// plant makes a folder with a program that prints the folder's path.
func plant(t *testing.T, dir, name string, mode os.FileMode) string {
	t.Helper()
	err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, mode), os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho "+dir), 0o755))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAProgramIsFoundOnceAndByAnAbsolutePath(t *testing.T) {
	t.Chdir(t.TempDir())
	plant(t, ".", "tool", 0o755)
	plant(t, "bin", "tool", 0o755)
	early, installed := t.TempDir(), plant(t, t.TempDir(), "tool", 0o755)
	path := ":.:bin:" + early + ":" + installed
	tool, absent := find("tool", path), find("absent", path)

	plant(t, early, "tool", 0o755)
	plant(t, early, "absent", 0o755)
	t.Setenv("PATH", path)
	if out, err := tool.Command(t.Context(), nil).Output(); string(out) != installed+"\n" {
		t.Errorf("got %q, %v", out, err)
	}
	if err := absent.Command(t.Context(), nil).Run(); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestOpenFoldersShadowNoHelper(t *testing.T) {
	open := plant(t, filepath.Join(t.TempDir(), "open"), "ssh", 0o777)
	inner := plant(t, filepath.Join(open, "inner"), "ssh", 0o755)
	exposed := open + ":" + inner + ":" + open + "/unmade"
	if got := guardedFirst("bin::" + exposed + ":/usr/bin"); got != "/usr/bin:"+exposed {
		t.Errorf("got %s", got)
	}
}
