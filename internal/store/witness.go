package store

import (
	"context"
	"errors"
	"fmt"
)

// witnessRef moves with every write of ours. It shows when the branch has lost
// writes, and keeps them from being collected. No loop's id starts as its name does.
const witnessRef = "refs/looptick/_state"

// witnessed is Read, with the commit at which the next write is to expect the
// witness. It fails if the branch has been rewound or deleted: a run that carried
// on from there would spend its limits again.
func (st *Store) witnessed(ctx context.Context) (snap Snapshot, witness string, err error) {
	// In this order, a write in between cannot pass for one that was lost.
	if witness, err = st.Refs.Tip(ctx, witnessRef); err != nil {
		return snap, "", err
	}
	if snap, err = st.Read(ctx); witness == "" || witness == snap.tip || err != nil {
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
	return snap, "", st.lostWrites(snap, witness)
}

// forWriting spares a first try the look at the witness, as the write itself compares it.
func (st *Store) forWriting(ctx context.Context, again bool) (snap Snapshot, witness string, err error) {
	if again {
		return st.witnessed(ctx)
	}
	snap, err = st.Read(ctx)
	return snap, snap.tip, err
}

var errLostWrites = errors.New("nothing was written")

// Intact says if the branch has been rewound or deleted.
func (st *Store) Intact(ctx context.Context) error {
	_, _, err := st.witnessed(ctx)
	return err
}

func (st *Store) lostWrites(snap Snapshot, witness string) error {
	fate := "rewound"
	if snap.Empty() {
		fate = "deleted"
	}
	restore, accept := "git branch -f "+Branch+" "+witness, "git update-ref -d "+witnessRef
	if st.Remote {
		restore = "git fetch origin " + witnessRef + " && git push --force origin " + witness + ":" + stateRef
		accept = "git push origin :" + witnessRef
	}
	return fmt.Errorf("the branch %s has been %s, so %w; `%s` restores it, and `%s` accepts the loss", Branch, fate, errLostWrites, restore, accept)
}
