// Package store keeps runs' logs in the state branch. Every write is a compare-and-swap of that branch, together with
// the other refs that the new events name, so the log and the refs never disagree.
package store

import (
	"context"
	"fmt"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// Branch is the state branch.
const Branch = "looptick-state"

var stateRef = git.BranchRef(Branch)

// Refs is where the branches live: a person's clone, or a remote.
type Refs interface {
	Tip(ctx context.Context, ref string) (string, error)
	// Branches returns the tip of each branch, by its name.
	Branches(ctx context.Context) (git.Branches, error)
	Fetch(ctx context.Context, sha string) error
	Update(ctx context.Context, updates []git.RefUpdate) error
}

// A Store is one repository's state branch.
type Store struct {
	Repo git.Objects
	Refs Refs
	// Remote says that Refs is reached by push, where work is kept as bundles.
	Remote bool
	Views  []view.File
	// Dashboard renders the branch's README.
	Dashboard func(ledger.Ledger) string
	// Trees, if set, opens the branch's commits in place of git.
	Trees func(commit string) Tree

	memo memo
}

// Resolve fetches the commit that a branch points at and returns it, or "" if there is no such branch.
func (st *Store) Resolve(ctx context.Context, branch string) (string, error) {
	sha, err := st.Refs.Tip(ctx, git.BranchRef(branch))
	if sha == "" || err != nil {
		return "", err
	}
	return sha, st.Refs.Fetch(ctx, sha)
}

// Commit returns a commit with its tree, fetching it if need be.
func (st *Store) Commit(ctx context.Context, sha string) (verdict.Commit, error) {
	if err := st.Refs.Fetch(ctx, sha); err != nil {
		return verdict.Commit{}, err
	}
	tree, err := st.Repo.TreeOf(sha)
	return verdict.Commit{SHA: sha, Tree: tree}, err
}

// Read returns the state branch as it is now. One that was deleted is an error.
func (st *Store) Read(ctx context.Context) (Snapshot, error) {
	snap, err := st.read(ctx)
	if err == nil && snap.Empty() {
		err = st.notDeleted(ctx)
	}
	return snap, err
}

func (st *Store) read(ctx context.Context) (snap Snapshot, err error) {
	snap.memo = &st.memo
	if snap.tip, err = st.Refs.Tip(ctx, stateRef); err == nil {
		snap.files, err = st.browse(ctx, snap.tip)
	}
	if err != nil {
		return Snapshot{}, fmt.Errorf("reading the branch %s: %w", Branch, err)
	}
	return snap, nil
}

// A browser is a Refs that can fetch only what is read of a commit.
type browser interface {
	Browse(ctx context.Context, commit string) (*git.Tree, error)
}

func (st *Store) browse(ctx context.Context, tip string) (Tree, error) {
	if st.Trees != nil {
		return st.Trees(tip), nil
	}
	if tip == "" {
		return st.Repo.Browse(tip)
	}
	if b, ok := st.Refs.(browser); ok {
		if files, err := b.Browse(ctx, tip); files != nil || err != nil {
			return files, err
		}
	}
	if err := st.Refs.Fetch(ctx, tip); err != nil {
		return nil, err
	}
	return st.Repo.Browse(tip)
}

// Load returns a run as it is now. Its Seq is 0 if there is no such run.
func (st *Store) Load(ctx context.Context, at loop.Address) (Run, error) {
	snap, err := st.Read(ctx)
	if err != nil {
		return Run{}, err
	}
	return snap.Run(at)
}
