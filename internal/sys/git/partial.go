package git

import (
	"context"
	"errors"
	"slices"
)

// This file fetches commits without the content of their files, which is most of a
// repository, and then the content that is needed, in batches.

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
	if known := slices.Concat(r.whole, r.bare); !slices.Contains(known, commit) {
		if err := r.fetch(ctx, r.filtering(), []string{commit}, known, "--no-tags", "--depth=1", withoutBlobs); err != nil {
			return nil, err
		}
		r.bare = append(r.bare, commit)
	}
	t, err := r.repo.Browse(commit)
	// The tree outlives the call.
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
	// Either may be in a checkout's history later, and git takes a commit that it has for whole.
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

// A Sparse is a remote for a reader that makes no checkout, and so needs few of a commit's files.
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
