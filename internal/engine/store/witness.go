package store

import (
	"context"
	"errors"
	"fmt"
)

// WitnessRef moves with every write of ours. It shows when the branch has lost writes, and keeps their commits from
// garbage collection. No loop's id starts with an underscore.
const WitnessRef = "refs/looptick/_state"

// witnessed is Read, and also returns the commit at which the next write expects WitnessRef. It fails if the branch
// has been rewound or deleted, because a run that resumed from there would spend its limits again.
func (st *Store) witnessed(ctx context.Context) (snap Snapshot, witness string, err error) {
	// The witness is read first, so that a write between the two reads does not look like a lost one.
	if witness, err = st.Refs.Tip(ctx, WitnessRef); err != nil {
		return snap, "", err
	}
	if snap, err = st.read(ctx); witness == "" || witness == snap.tip || err != nil {
		return snap, witness, err
	}
	last := Snapshot{tip: witness}
	if last.files, err = st.browse(ctx, witness); err != nil {
		return snap, "", err
	}
	was, err := last.Ledger()
	if err != nil {
		return snap, "", err
	}
	switch is, err := snap.Ledger(); {
	case err != nil, is.Writes == was.Writes: // a person has committed on top
		return snap, witness, err
	case is.Writes > was.Writes:
		return snap, snap.tip, nil
	}
	return snap, "", &LostWritesError{Last: last, deleted: snap.Empty(), remote: st.Remote}
}

// forWriting skips reading the witness on a first try, because the write itself compares it.
func (st *Store) forWriting(ctx context.Context, again bool) (snap Snapshot, witness string, err error) {
	if again {
		return st.witnessed(ctx)
	}
	snap, err = st.read(ctx)
	return snap, snap.tip, err
}

// Intact returns an error if the branch has been rewound or deleted.
func (st *Store) Intact(ctx context.Context) error {
	_, _, err := st.witnessed(ctx)
	return err
}

// notDeleted is Intact for a repository with no state branch. It is cheaper for one that never had the branch.
func (st *Store) notDeleted(ctx context.Context) error {
	if witness, err := st.Refs.Tip(ctx, WitnessRef); witness == "" || err != nil {
		return err
	}
	return st.Intact(ctx)
}

// orLoss replaces an error, such as a missing run or lease, with the loss of writes that explains it, if there is one.
func (st *Store) orLoss(ctx context.Context, err error) error {
	if loss, lost := errors.AsType[*LostWritesError](st.Intact(ctx)); lost {
		return loss
	}
	return err
}

// A LostWritesError says that the branch has been rewound or deleted.
type LostWritesError struct {
	// Last is the branch as we last wrote it.
	Last Snapshot

	deleted, remote bool
}

// LostWrites reports whether an error is a LostWritesError.
func LostWrites(err error) bool {
	_, lost := errors.AsType[*LostWritesError](err)
	return lost
}

func (e *LostWritesError) Error() string {
	fate := "rewound"
	if e.deleted {
		fate = "deleted"
	}
	restore, accept := "git branch -f "+Branch+" "+e.Last.tip, "git update-ref -d "+WitnessRef
	if e.remote {
		restore = "git fetch origin " + WitnessRef + " && git push --force origin " + e.Last.tip + ":" + stateRef
		accept = "git push origin :" + WitnessRef
	}
	return fmt.Sprintf("the branch %s has been %s, so nothing was written; `%s` restores it, and `%s` accepts the loss", Branch, fate, restore, accept)
}
