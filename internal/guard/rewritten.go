package guard

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/looptick/looptick/internal/git"
)

// Rewritten lists the starting commit's tests and harness that differ in a
// checkout of commit where they ought not to, after its commands have run.
func (g *Guard) Rewritten(ctx context.Context, commit, dir string) ([]string, error) {
	// A script that also builds may rightly differ from base.
	changes, err := g.repo.Diff(ctx, g.base, commit)
	if err != nil {
		return nil, err
	}
	merged := map[string]git.Entry{}
	for _, c := range changes {
		if c.New.IsBlob() {
			merged[c.Path] = c.New
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	var rewritten []string
	for file, e := range g.entries {
		if !e.IsBlob() || e.Mode == git.ModeLink || !g.harness.Fixed(file) || g.def.Allow.Match(file) {
			continue
		}
		err := g.repo.Open(cmp.Or(merged[file].SHA, e.SHA), func(o git.Object) error {
			f, err := root.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
			if err != nil {
				rewritten = append(rewritten, file)
				return nil //nolint:nilerr // gone is rewritten too
			}
			if !bytes.Equal(digest(o), digest(io.LimitReader(f, o.Size+1))) {
				rewritten = append(rewritten, file)
			}
			return f.Close()
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(rewritten)
	return rewritten, nil
}

func digest(r io.Reader) []byte {
	h := sha256.New()
	_, _ = io.Copy(h, r) // a file that cannot be read gets another digest
	return h.Sum(nil)
}
