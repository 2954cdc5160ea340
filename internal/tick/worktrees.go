package tick

import (
	"context"
	"os"
	"path/filepath"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/sandbox"
)

// A worktree is a box's checkout, which is parked where no command can reach it
// between uses. Writing every file twice would be most of an attempt's own cost.
type worktree struct {
	*git.Worktree
	parking string
}

// vacate clears the site's work path.
func (b *Bench) vacate() error {
	if w := b.inUse; w != nil {
		// A checkout that cannot be moved is not found next time, and is made afresh.
		_ = os.Rename(b.Site.Work(), w.parking)
		b.inUse = nil
	}
	return sandbox.Remove(b.Site.Work())
}

// renewed is fresh, but keeps the files of the box's last checkout that are right and untouched.
func (b *Bench) renewed(ctx context.Context, base, commit string, box *sandbox.Box) error {
	if err := b.vacate(); err != nil {
		return err
	}
	parking := filepath.Join(b.Site.Private(), "checkout-"+box.Name())
	if w := b.worktrees[box]; w != nil && w.Reset(parking, base, commit) == nil {
		b.inUse = w
		return os.Rename(parking, b.Site.Work())
	}
	delete(b.worktrees, box)
	if err := sandbox.Remove(parking); err != nil {
		return err
	}
	if err := b.fresh(ctx, base, commit, box); err != nil {
		return err
	}
	// With no record, the next checkout is only slower.
	if record, err := b.Repo.Record(b.Site.Work(), base, commit); err == nil {
		if b.worktrees == nil {
			b.worktrees = map[*sandbox.Box]*worktree{}
		}
		b.inUse = &worktree{record, parking}
		b.worktrees[box] = b.inUse
	}
	return nil
}

// snapshot returns the tree of the files at the work path, which began as tree.
func (b *Bench) snapshot(ctx context.Context, tree string) (string, error) {
	if b.inUse != nil {
		return b.inUse.Snapshot(ctx, b.Site.Work())
	}
	return b.Repo.Snapshot(ctx, b.Site.Work(), tree)
}

func (b *Bench) fresh(ctx context.Context, base, commit string, box *sandbox.Box) error {
	if err := b.vacate(); err != nil {
		return err
	}
	if err := b.Repo.Checkout(ctx, b.Site.Work(), base, commit); err != nil {
		return err
	}
	return box.Own(b.Site.Work())
}
