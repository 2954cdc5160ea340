package store

import (
	"context"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/git"
)

// These bound the tries of an update when other writers keep winning, and when it fails for an unknown reason.
const (
	maxRaces    = 100
	maxFailures = 4
	// maxOutage is how long a push is retried while the remote is unreachable. It is long because the push may carry
	// paid work.
	maxOutage = 2 * time.Minute
)

// Update lets decide add to a run, stores what it added, and returns the run's
// state. If another writer gets in first, decide is called again on the new
// state, so it must have no other effect.
func (st *Store) Update(ctx context.Context, at loop.Address, decide func(*Change) error) (loop.State, error) {
	var sent *Change // the last change whose push reported a failure
	began := time.Now()
	for races, failures := 0, 0; ; {
		snap, witness, err := st.forWriting(ctx, sent != nil)
		if err != nil && sent != nil && !LostWrites(err) && st.outage(err, began) && ctx.Err() == nil {
			continue // Reading has its own pauses between tries.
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
		err = errors.Join(decide(c), c.Err())
		// A later write may have moved a ref that this state names.
		if errors.Is(err, errNotKept) && races < maxRaces && st.overtaken(ctx, []git.RefUpdate{{Ref: stateRef, Old: snap.tip}}) {
			races++
			continue
		} else if err != nil {
			return run.State, st.orLoss(ctx, err)
		}
		if err := c.SyncChildren(); err != nil {
			return run.State, err
		}
		updates, err := st.stage(ctx, run, c)
		if len(updates) == 0 || err != nil {
			return run.State, err
		}
		if failures > 1 {
			updates = slices.DeleteFunc(updates, addsFiles)
		}
		updates = append(updates, git.RefUpdate{Ref: WitnessRef, Old: witness, New: updates[0].New})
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
func (st *Store) Amend(ctx context.Context, edit func(*ledger.Ledger)) error {
	_, err := st.Update(ctx, loop.Address{}, func(c *Change) error {
		edit(&c.Ledger)
		return nil
	})
	return err
}

// outage reports whether an error is a network error, and maxOutage has not yet passed.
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

func (st *Store) overtaken(ctx context.Context, updates []git.RefUpdate) bool {
	return slices.ContainsFunc(updates, func(u git.RefUpdate) bool {
		if u.Force {
			return false
		}
		tip, err := st.Refs.Tip(ctx, u.Ref)
		return err == nil && tip != u.Old
	})
}
