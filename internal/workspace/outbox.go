package workspace

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// An Outbox is where a box's commands leave files for looptick. Only looptick can write the parent of its folders, so
// a command cannot replace them with links.
type Outbox struct{ Artifacts, Result string }

// NewOutbox gives a box an empty outbox.
func NewOutbox(box *sandbox.Box) (Outbox, error) {
	out := Outbox{filepath.Join(box.Dir(), "artifacts"), filepath.Join(box.Dir(), "out", "result.json")}
	for _, dir := range []string{out.Artifacts, filepath.Dir(out.Result)} {
		if err := errors.Join(treecopy.Remove(dir), os.Mkdir(dir, 0o755), box.Own(dir)); err != nil {
			return out, err
		}
	}
	return out, nil
}
