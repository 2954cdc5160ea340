package store

import (
	"context"
	"path"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/git"
)

// maxShelved bounds a bundle that goes into the state branch, whose history is for ever.
const maxShelved = 64 << 10

// shelve gives up the refs of an ended run whose work has just been merged, because git lists every ref before each
// push. The best commit, which only an audit still needs, moves to the run's folder. A ref stays if anything fails.
func (st *Store) shelve(ctx context.Context, before Run, after loop.State) (files []git.File, updates []git.RefUpdate) {
	if !st.Remote || before.Live() || before.PushMerged() || !after.PushMerged() {
		return nil, nil
	}
	if tip, _ := st.Refs.Tip(ctx, DeliveredRef(after)); tip != "" {
		updates = append(updates, git.RefUpdate{Ref: DeliveredRef(after), Force: true})
	}
	wrapped, _ := st.Refs.Tip(ctx, BestRef(after))
	if wrapped == "" || wrapped == after.Head().SHA || st.Refs.Fetch(ctx, wrapped) != nil {
		return nil, updates
	}
	if bundle, err := st.Repo.ReadFile(wrapped, git.BundleFile, maxShelved+1); err == nil && len(bundle) <= maxShelved {
		files = []git.File{{Path: path.Join(before.Dir, git.BundleFile), Data: bundle}}
		updates = append(updates, git.RefUpdate{Ref: BestRef(after), Force: true})
	}
	return files, updates
}

// unshelve imports a run's best commit from its folder, if it is there.
func (st *Store) unshelve(ctx context.Context, at loop.Address) error {
	run, err := st.Load(ctx, at)
	if err != nil {
		return err
	}
	if bundle, err := run.from.files.Find(path.Join(run.Dir, git.BundleFile)); !bundle.Exists() || err != nil {
		return err
	}
	folder, err := run.from.files.Find(run.Dir)
	if err != nil {
		return err
	}
	return st.Repo.Unwrap(ctx, folder.SHA)
}
