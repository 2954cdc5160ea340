package store

import (
	"context"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/git"
)

// filesRef keeps a live run's diffs and checks' output, each named by its id. They are large and soon useless, so they
// stay out of the state branch, whose history is for ever.
func filesRef(at loop.Address) string {
	return bestRefAt(at) + ".files"
}

// RestoreFiles makes the blobs of a run's AgentFiles available, as far as they were kept.
func (st *Store) RestoreFiles(ctx context.Context, s loop.State) error {
	// A child begins with its parent's verdicts.
	for _, at := range slices.Compact([]loop.Address{s.Address(), s.Root()}) {
		if !slices.ContainsFunc(s.AgentFiles(), func(id string) bool { return !st.Repo.Has(id) }) {
			break
		}
		if _, err := st.fetchFiles(ctx, filesRef(at)); err != nil {
			return err
		}
	}
	return nil
}

func (st *Store) fetchFiles(ctx context.Context, ref string) (tip string, err error) {
	if tip, err = st.Refs.Tip(ctx, ref); tip == "" || err != nil || st.Repo.Has(tip) {
		return tip, err
	}
	return tip, st.Refs.Fetch(ctx, tip)
}

// keepFiles returns the update that makes filesRef follow a run's state. An agent can do without the files, so
// a failure here only leaves them out.
func (st *Store) keepFiles(ctx context.Context, before, after loop.State) []git.RefUpdate {
	had, wanted, ref := before.AgentFiles(), after.AgentFiles(), filesRef(after.Address())
	if slices.Equal(had, wanted) {
		return nil
	}
	if len(wanted) == 0 {
		if tip, _ := st.Refs.Tip(ctx, ref); tip == "" {
			return nil
		}
		return []git.RefUpdate{{Ref: ref, Force: true}}
	}
	var files []git.File
	for _, id := range wanted {
		if !slices.Contains(had, id) && st.Repo.Has(id) {
			files = append(files, git.File{Path: id, Blob: id})
		}
	}
	if len(files) == 0 {
		return nil
	}
	for _, id := range had {
		if !slices.Contains(wanted, id) {
			files = append(files, git.File{Path: id})
		}
	}
	// With the last commit as its parent, a push sends only the new files.
	commit, err := st.fetchFiles(ctx, ref)
	if err == nil {
		commit, err = st.Repo.Write(ctx, commit, "Keep files for the next attempt\n", files)
	}
	if err != nil {
		return nil
	}
	return []git.RefUpdate{{Ref: ref, New: commit, Force: true}}
}

// addsFiles reports whether an update stores agents' files. A server may refuse those for what a check has printed.
func addsFiles(u git.RefUpdate) bool {
	return u.Force && u.New != "" && strings.HasSuffix(u.Ref, ".files")
}
