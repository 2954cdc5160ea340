package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// A kept commit is one that a later tick may need.
type kept struct{ ref, commit string }

func keptOf(s loop.State) [4]kept {
	work := [4]kept{{ref: BestRef(s)}, {ref: BestRef(s) + ".open"}, {ref: BestRef(s) + ".seed"}, {BestRef(s) + ".unfinished", s.Unfinished.SHA}}
	if s.IsItem() && s.Ending != nil && s.Phase() != loop.Done {
		return [4]kept{{ref: work[0].ref}, {ref: work[1].ref}, {ref: work[2].ref}, {ref: work[3].ref}} // Its patch is enough.
	}
	if s.HasPart() && s.Seed != s.Base {
		work[2].commit = s.Seed.SHA // A part is merged as its difference from this commit.
	}
	for i, t := range []*loop.Trial{s.Best(), s.Open()} {
		if t != nil && t.Commit != s.Base {
			work[i].commit = t.Commit.SHA
		}
	}
	return work
}

// keptMerge returns the run's merge of the base branch, if no branch contains it and a later tick or the run's kept
// work may need it.
func keptMerge(s loop.State) string {
	if s.MergedInto == "" || s.Delivery != nil || s.BetweenTasks() {
		return ""
	}
	work := keptOf(s)
	hasWork := len(s.Children.List) > 0 || slices.ContainsFunc(work[:], func(k kept) bool { return k.commit != "" })
	if hasWork || s.Live() || s.Lease != nil || !s.Resting() {
		return s.Base.SHA
	}
	return ""
}

// keep returns the updates that make the run's refs follow its state. They need
// no comparison of their own, as they move only together with the state branch.
func (st *Store) keep(ctx context.Context, before, after loop.State) ([]git.RefUpdate, error) {
	var updates []git.RefUpdate
	was := keptOf(before)
	for i, k := range keptOf(after) {
		if k.commit == was[i].commit {
			continue
		}
		if st.Remote && k.commit != "" {
			var err error
			// A person's command can reopen work that this process has never fetched.
			if !st.Repo.Has(k.commit) {
				if err = st.Restore(ctx, before); err != nil {
					return nil, err
				}
			}
			if err = st.Repo.PushLFS(ctx, after.Base.SHA, k.commit); err != nil {
				return nil, fmt.Errorf("uploading LFS files: %w", err)
			}
			if k.commit, err = st.Repo.Wrap(ctx, after.Base.SHA, k.commit); err != nil {
				return nil, err
			}
		}
		updates = append(updates, git.RefUpdate{Ref: k.ref, New: k.commit, Force: true})
	}
	// The merge is pushed as a plain commit, because Restore fetches it like any other starting commit.
	if merge := keptMerge(after); merge != keptMerge(before) {
		updates = append(updates, git.RefUpdate{Ref: BestRef(after) + ".merge", New: merge, Force: true})
	}
	if pushed, earlier := after.LastPush(), before.LastPush(); pushed != nil && pushed.From != "" && (earlier == nil || earlier.Commit != pushed.Commit) {
		updates = append(updates, git.RefUpdate{Ref: DeliveredRef(after), New: pushed.Commit, Force: true})
	}
	updates = append(updates, keepBatch(before, after)...)
	// A tick that was cancelled may have pushed the branch without recording so.
	cutShort := before.Ending != nil && before.Lease != nil && after.Lease == nil && after.Def.Has(spec.KindCI)
	if st.Remote && after.Partial == nil && (before.Partial != nil || cutShort) {
		ref := git.BranchRef(CIBranch(after))
		if tip, err := st.Refs.Tip(ctx, ref); tip != "" || err != nil {
			updates = append(updates, git.RefUpdate{Ref: ref, Force: true})
		}
	}
	return updates, nil
}

// keepBatch returns the updates that keep a campaign's batch, and that drop the refs of the items which it has taken in.
// The batch is pushed as it is, because an item that is done again starts from it.
func keepBatch(before, after loop.State) (updates []git.RefUpdate) {
	head := func(s loop.State) string {
		if b := s.Campaign.Batch; b != nil && len(b.Entries) > 0 && s.Live() {
			return b.Head().SHA
		}
		return ""
	}
	if head(after) != head(before) {
		updates = append(updates, git.RefUpdate{Ref: BestRef(after) + ".batch", New: head(after), Force: true})
	}
	for _, child := range before.Ready() {
		if before.IsCampaign() && !slices.ContainsFunc(after.Children.List, func(c loop.Child) bool { return c.Number == child.Number }) {
			updates = append(updates, git.RefUpdate{Ref: bestRefAt(after.AddressOf(child.Number)), Force: true})
		}
	}
	return updates
}

// MaxPatch is the size of object that GitHub advises.
const MaxPatch = 1 << 20

// patch keeps the best work as a patch whenever it changes, for a person to
// review or to take. Unlike the best ref, a patch can be read on the web.
func (st *Store) patch(ctx context.Context, before, after loop.State) ([]git.File, error) {
	work := after.Head()
	if open := after.Open(); open != nil && after.Base != before.Base {
		// Work that has just been rebased is not the best again yet, and may never be.
		work = open.Commit
	} else if after.Best() == nil || work == before.Head() {
		return nil, nil
	}
	patch, whole, err := st.Repo.Patch(ctx, after.Base.SHA, work.SHA, MaxPatch)
	if !whole {
		patch = fmt.Sprintf("This change is too large for a patch. The commit %s is kept at %s.\n", work.SHA, BestRef(after))
	}
	return []git.File{{Path: view.PatchFile, Data: []byte(patch)}}, err
}

var errNotKept = errors.New("is no longer at")

// Restore makes the run's starting commit, best commit and open trial available.
func (st *Store) Restore(ctx context.Context, s loop.State) error {
	// A merge that this update has made is on no remote yet.
	if s.MergedInto == "" || !st.Repo.Has(s.Base.SHA) {
		if _, err := st.Commit(ctx, s.Base.SHA); err != nil {
			return fmt.Errorf("fetching the starting commit of %s, which must be pushed before another clone can carry on: %w", s.Name(), err)
		}
	}
	if b := s.Campaign.Batch; b != nil {
		for _, e := range slices.Backward(b.Entries) {
			if st.Repo.Has(e.Commit.SHA) {
				continue
			}
			if err := st.Refs.Fetch(ctx, e.Commit.SHA); err != nil {
				return fmt.Errorf("fetching the batch of %s: %w", s.Name(), err)
			}
		}
	}
	if s.Common != "" {
		for _, side := range []string{s.Common, s.MergedInto, s.MergedFrom} {
			if err := st.Refs.Fetch(ctx, side); err != nil {
				return fmt.Errorf("fetching a side of the merge in %s: %w", s.Name(), err)
			}
		}
	}
	if s.Origin.Upstream != "" {
		if _, err := st.Commit(ctx, s.Origin.Upstream); err != nil {
			return fmt.Errorf("fetching the base branch of %s: %w", s.Name(), err)
		}
	}
	if s.PushMerged() && !st.Repo.Has(s.Head().SHA) {
		if err := st.unshelve(ctx, s.Address()); err != nil {
			return fmt.Errorf("reading the work of %s: %w", s.Name(), err)
		}
	}
	for _, k := range keptOf(s) {
		if k.commit == "" || st.Repo.Has(k.commit) {
			continue
		}
		if err := st.unwrap(ctx, k.ref, k.commit); err != nil {
			return fmt.Errorf("fetching %s: %w", k.ref, err)
		}
		if !st.Repo.Has(k.commit) {
			return fmt.Errorf("the commit %s %w %s; cancel %s and start it again", k.commit, errNotKept, k.ref, s.ID)
		}
	}
	return nil
}

func (st *Store) unwrap(ctx context.Context, ref, commit string) error {
	wrapped, err := st.Refs.Tip(ctx, ref)
	if wrapped == "" || err != nil {
		return err
	}
	if err := st.Refs.Fetch(ctx, wrapped); err != nil {
		return err
	}
	if wrapped == commit {
		return nil // the remote is a clone in which the run was local
	}
	return st.Repo.Unwrap(ctx, wrapped)
}
