package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// Installed fills dir, which does not exist yet, from the cache or else by calling install. what names the program and
// its version. No code of the repository has a hand in an install, so it is saved whatever the commit.
func (w *Workspace) Installed(ctx context.Context, p Project, what, dir string, install func() error) error {
	if w.Cache == nil || w.Cache.InPlace() || p.Def.NoCache {
		return install()
	}
	note := func(err error) {
		if err != nil {
			w.Note("note: the cache of " + what + " cannot be used: " + w.Clean(err.Error()))
		}
	}
	entry, err := w.Cache.Take(ctx, w.key("program", []string{what}, sandbox.Toolchains([]string{"node"})), filepath.Join(w.Site.Private(), "program"))
	if note(err); entry == nil {
		return install()
	}
	defer func() { _ = treecopy.Remove(entry.Dir) }()
	kept := filepath.Join(entry.Dir, keptDir)
	if os.Rename(kept, dir) == nil {
		return nil
	}
	if err := install(); err != nil || !w.Cache.Writable() {
		return err
	}
	err = treecopy.Copy(dir, kept)
	entry.Renewed = err == nil
	note(errors.Join(err, w.Cache.Put(ctx, entry)))
	return nil
}
