package guard

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/looptick/looptick/internal/git"
)

// Rewritten lists the starting commit's tests and harness that differ in a
// checkout where they ought not to, after its commands have run.
func (g *Guard) Rewritten(dir string) ([]string, error) {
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
		err := g.repo.Open(e.SHA, func(o git.Object) error {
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
