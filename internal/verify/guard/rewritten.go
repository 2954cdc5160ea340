package guard

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/looptick/looptick/internal/sys/git"
)

// Rewritten lists the starting commit's test and harness files that commands have modified in dir, which is a
// checkout of commit.
func (g *Guard) Rewritten(ctx context.Context, commit, dir string) ([]string, error) {
	changes, err := g.repo.Diff(ctx, g.base, commit)
	if err != nil {
		return nil, err
	}
	// A script that also builds may legitimately differ from base, and a test may have moved with its subject.
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return c.New.Mode == git.ModeSubmodule || !g.isFixed(c.Path) })
	expected := map[string]string{}
	for file, e := range g.entries {
		if g.isFixed(file) {
			expected[file] = e.SHA
		}
	}
	for _, c := range changes {
		if expected[c.Path] = c.New.SHA; !c.New.Exists() {
			delete(expected, c.Path)
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	var differing []string
	for file, blob := range expected {
		err := g.repo.OpenContent(blob, func(o git.Object) error {
			if !holds(root, file, o, o.Size) {
				differing = append(differing, file)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(differing) == 0 {
		return nil, g.unread
	}
	slices.Sort(differing)
	return g.unconverted(ctx, root, changes, differing)
}

func (g *Guard) isFixed(file string) bool {
	e := g.entries[file]
	return e.IsBlob() && e.Mode != git.ModeLink && g.harness.Fixed(file) && !g.def.Allow.Match(file)
}

// unconverted drops the files that differ only by git's own conversions, such as to CRLF. It uses the starting
// commit's .gitattributes, because an attempt's own could corrupt a test.
func (g *Guard) unconverted(ctx context.Context, root *os.Root, changes []git.Change, files []string) ([]string, error) {
	tree, err := g.repo.Apply(ctx, g.base, slices.DeleteFunc(changes, func(c git.Change) bool { return path.Base(c.Path) == ".gitattributes" }))
	if err != nil {
		return nil, err
	}
	err = g.repo.Export(ctx, g.base, tree, files, func(dir string) {
		files = slices.DeleteFunc(files, func(file string) bool {
			want, err := os.Open(filepath.Join(dir, file))
			if err != nil {
				return false
			}
			defer func() { _ = want.Close() }()
			info, err := want.Stat()
			return err == nil && holds(root, file, want, info.Size())
		})
	})
	return files, errors.Join(err, g.unread)
}

// holds reports whether a file has exactly this content.
func holds(root *os.Root, file string, content io.Reader, size int64) bool {
	f, err := root.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	return bytes.Equal(digest(content), digest(io.LimitReader(f, size+1)))
}

func digest(r io.Reader) []byte {
	h := sha256.New()
	_, _ = io.Copy(h, r) // a file that cannot be read gets another digest
	return h.Sum(nil)
}
