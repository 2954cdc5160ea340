package store

import (
	"crypto/rand"
	"strings"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/git"
)

// A Change is what one update adds to a run.
type Change struct {
	*loop.Draft
	// Snapshot is the state branch that the change is made to.
	Snapshot Snapshot
	// Ledger may be changed too, with or without events.
	Ledger ledger.Ledger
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
	c.Draft = loop.NewDraft(loop.Empty(c.ID), c.Now, c.nonce)
	c.Add(first)
}

// MoveBranch moves a branch with the change, if it still points at from.
func (c *Change) MoveBranch(branch, from, to string) {
	c.branches = append(c.branches, git.RefUpdate{Ref: git.BranchRef(branch), Old: from, New: to})
}

func newNonce() string { return strings.ToLower(rand.Text()[:12]) }
