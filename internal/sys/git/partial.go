package git

import (
	"context"
	"errors"
	"slices"
)

// withoutBlobs fetches commits and trees only. The blobs that are needed are fetched later, in batches.

const withoutBlobs = "--filter=blob:none"

// filtering lets git fetch with a filter. No other command gets these settings, or it
// would fetch each object that it misses, one at a time.
func (r *Remote) filtering() runner {
	return r.configured("remote."+r.name+".promisor=true", "remote."+r.name+".partialCloneFilter=blob:none")
}

// Browse opens a commit whose files' content is fetched as it is read. A clone
// gets the whole commit, since a filter would make it a partial clone for good.
func (r *Remote) Browse(ctx context.Context, commit string) (*Tree, error) {
	if r.clone != nil {
		return nil, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := slices.Concat(r.whole, r.blobless); !slices.Contains(known, commit) {
		if err := r.fetch(ctx, r.filtering(), []string{commit}, known, "--no-tags", "--depth=1", withoutBlobs); err != nil {
			return nil, err
		}
		r.blobless = append(r.blobless, commit)
	}
	t, err := r.repo.Browse(commit)
	// The tree fetches blobs after this call has returned.
	ctx = context.WithoutCancel(ctx)
	t.fetchBlobs = func(ids []string) error { return r.fetch(ctx, r.filtering(), ids, nil, "--no-tags", withoutBlobs) }
	return t, err
}

// Folders returns the repository in which a commit's files can be read.
func (r *Remote) Folders(ctx context.Context, commit string, _ ...string) (Files, error) {
	return r.repo, r.Fetch(ctx, commit)
}

// Changed returns the paths in which two commits differ.
func (r *Remote) Changed(ctx context.Context, from, to string) ([]string, error) {
	// Fetch the blobs too: a checkout may need either commit later, and git assumes that a commit it has is complete.
	if err := errors.Join(r.Fetch(ctx, from), r.Fetch(ctx, to)); err != nil {
		return nil, err
	}
	return r.repo.changedPaths(ctx, from, to)
}

func (r *Repo) changedPaths(ctx context.Context, from, to string) (paths []string, err error) {
	changes, err := r.Diff(ctx, from, to)
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	return paths, err
}

// A Sparse is a Remote that fetches only the blobs that are read, for callers that make no checkout.
type Sparse struct{ *Remote }

// Folders returns the repository in which those folders of a commit can be read.
func (s Sparse) Folders(ctx context.Context, commit string, dirs ...string) (Files, error) {
	t, err := s.Browse(ctx, commit)
	if err != nil {
		return nil, err
	}
	return s.repo, t.Complete(dirs...)
}

// Changed returns the paths in which two commits differ.
func (s Sparse) Changed(ctx context.Context, from, to string) ([]string, error) {
	for _, commit := range []string{from, to} {
		if _, err := s.Browse(ctx, commit); err != nil {
			return nil, err
		}
	}
	return s.repo.changedPaths(ctx, from, to)
}
