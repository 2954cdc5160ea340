package intake

import (
	"context"
	"io/fs"
	"testing/fstest"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/git"
)

// A tree is a commit's files. Contents are fetched on demand, because the App has no checkout.
type tree struct {
	fstest.MapFS
	read func(name string) ([]byte, error)
}

func (t tree) ReadFile(name string) ([]byte, error) {
	if t.MapFS[name] == nil {
		return nil, fs.ErrNotExist
	}
	return t.read(name)
}

func (d definitions) files(ctx context.Context) (fs.FS, error) {
	repo, err := d.source.Folders(ctx, d.tip, spec.Dir)
	if err != nil {
		return nil, err
	}
	entries, err := repo.List(ctx, d.tip)
	t := tree{fstest.MapFS{}, func(name string) ([]byte, error) {
		if _, err := d.source.Folders(ctx, d.tip, name); err != nil {
			return nil, err
		}
		return repo.ReadFile(d.tip, name, 1<<20)
	}}
	for name, entry := range entries {
		if t.MapFS[name] = (&fstest.MapFile{}); entry.Mode == git.ModeExecutable {
			t.MapFS[name].Mode = 0o755
		}
	}
	return t, err
}
