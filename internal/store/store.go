// Package store keeps runs' logs in the state branch. Every write is a
// compare-and-swap of that branch, together with whatever other refs the new
// events speak of, so the log and the refs never disagree.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
)

// Branch is the state branch.
const Branch = "looptick-state"

var stateRef = git.BranchRef(Branch)

// Refs is where the branches live: a person's clone, or a remote.
type Refs interface {
	Tip(ctx context.Context, ref string) (string, error)
	Fetch(ctx context.Context, sha string) error
	Update(ctx context.Context, updates []git.RefUpdate) error
}

// A Store is one repository's state branch.
type Store struct {
	Repo git.Objects
	Refs Refs
	// Remote says that Refs is reached by push, where work is kept as bundles.
	Remote bool
	Views  []View
	// Dashboard renders the branch's README.
	Dashboard func(loop.Ledger) string
	// Trees, if set, opens the branch's commits in place of git.
	Trees func(commit string) Tree
}

// Resolve returns the commit that a branch points at, with its objects at hand,
// or "" if there is no such branch.
func (st *Store) Resolve(ctx context.Context, branch string) (string, error) {
	sha, err := st.Refs.Tip(ctx, git.BranchRef(branch))
	if sha == "" || err != nil {
		return "", err
	}
	return sha, st.Refs.Fetch(ctx, sha)
}

// Commit returns a commit with its tree, fetching it if need be.
func (st *Store) Commit(ctx context.Context, sha string) (loop.Commit, error) {
	if err := st.Refs.Fetch(ctx, sha); err != nil {
		return loop.Commit{}, err
	}
	tree, err := st.Repo.TreeOf(sha)
	return loop.Commit{SHA: sha, Tree: tree}, err
}

// Read returns the state branch as it is now.
func (st *Store) Read(ctx context.Context) (snap Snapshot, err error) {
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
		if files, err := b.Browse(ctx, tip); err != nil {
			return nil, err
		} else if files != nil {
			return files, files.Expect(ledgerFile, liveDir, loopsDir)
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

// A Change is what one update adds to a run.
type Change struct {
	*loop.Draft
	// Snapshot is the state branch that the change is made to.
	Snapshot Snapshot
	// Ledger may be changed too, with or without events.
	Ledger loop.Ledger
	// Stored is the run before the change.
	Stored loop.State

	nonce    string
	branches []git.RefUpdate
	kin      []relative
}

// Start makes the change the beginning of the loop's next run.
func (c *Change) Start(p loop.Started) {
	p.Run = c.Run + 1
	c.begin(p)
}

// Ask is Start for a run whose definition is not known yet.
func (c *Change) Ask(p loop.Requested) {
	p.Run = c.Run + 1
	c.begin(p)
}

func (c *Change) begin(first loop.Payload) {
	c.Draft = loop.NewDraft(loop.State{ID: c.ID}, c.Now, c.nonce)
	c.Add(first)
}

// MoveBranch moves a branch with the change, if it still points at from.
func (c *Change) MoveBranch(branch, from, to string) {
	c.branches = append(c.branches, git.RefUpdate{Ref: git.BranchRef(branch), Old: from, New: to})
}

func newNonce() string { return strings.ToLower(rand.Text()[:12]) }

// How often an update is tried when other writers keep winning, and when it
// fails for no reason that we can see.
const (
	maxRaces    = 100
	maxFailures = 4
	// maxOutage is how long a push that does not arrive is tried. It may carry paid work.
	maxOutage = 2 * time.Minute
)

// Update lets decide add to a run, stores what it added, and returns the run's
// state. If another writer gets in first, decide is called again on the new
// state, so it must have no other effect.
func (st *Store) Update(ctx context.Context, at loop.Address, decide func(*Change) error) (loop.State, error) {
	var sent *Change // the last one that was reported to have failed
	began := time.Now()
	for races, failures := 0, 0; ; {
		snap, witness, err := st.forWriting(ctx, sent != nil)
		if err != nil && sent != nil && !errors.Is(err, errLostWrites) && st.outage(err, began) && ctx.Err() == nil {
			continue // a read pauses between its own tries
		} else if err != nil {
			return loop.State{}, err
		}
		if run, ok := snap.landed(sent); ok {
			return run.State, nil
		}
		run, err := snap.Run(at)
		if err != nil {
			return loop.State{}, err
		}
		c := &Change{Snapshot: snap, Stored: run.State, nonce: newNonce()}
		if c.Ledger, err = snap.Ledger(); err != nil {
			return loop.State{}, err
		}
		c.Draft = loop.NewDraft(run.State, time.Now(), c.nonce)
		if err := errors.Join(decide(c), c.Err()); err != nil {
			return run.State, err
		}
		if err := c.Relate(); err != nil {
			return run.State, err
		}
		updates, err := st.stage(ctx, run, c)
		if len(updates) == 0 || err != nil {
			return run.State, err
		}
		updates = append(updates, git.RefUpdate{Ref: witnessRef, Old: witness, New: updates[0].New})
		if err = st.Refs.Update(ctx, updates); err == nil {
			return c.State, nil
		}

		sent = c
		var pause time.Duration
		if st.overtaken(ctx, updates) {
			races++
			pause = mathrand.N(time.Duration(min(races, 20)) * 25 * time.Millisecond)
		} else {
			failures++
			pause = 50 * time.Millisecond << min(2*(failures-1), 8)
		}
		if races == maxRaces || failures >= maxFailures && !st.outage(err, began) || errors.Is(err, git.ErrDenied) {
			return run.State, fmt.Errorf("writing the branch %s: %w", Branch, err)
		}
		select {
		case <-ctx.Done():
			return run.State, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// Amend lets edit change the ledger alone, and stores it if it did.
func (st *Store) Amend(ctx context.Context, edit func(*loop.Ledger)) error {
	_, err := st.Update(ctx, loop.Address{}, func(c *Change) error {
		edit(&c.Ledger)
		return nil
	})
	return err
}

// outage reports whether an error is the network's, and still worth waiting out.
func (st *Store) outage(err error, since time.Time) bool {
	refusal, refused := errors.AsType[*git.RefusedError](err)
	refused = refused && !refusal.TimedOut()
	return st.Remote && !refused && !errors.Is(err, git.ErrDenied) && time.Since(since) < maxOutage
}

// landed finds a change that was stored although its reply was lost.
func (s Snapshot) landed(c *Change) (Run, bool) {
	if c == nil || len(c.New) == 0 {
		return Run{}, false
	}
	run, err := s.Run(c.Address())
	return run, err == nil && slices.ContainsFunc(run.Events, func(e loop.Event) bool { return e.ID == c.New[0].ID })
}

// overtaken reports whether a ref is no longer where an update expected it.
func (st *Store) overtaken(ctx context.Context, updates []git.RefUpdate) bool {
	return slices.ContainsFunc(updates, func(u git.RefUpdate) bool {
		if u.Blind {
			return false
		}
		tip, err := st.Refs.Tip(ctx, u.Ref)
		return err == nil && tip != u.Old
	})
}
