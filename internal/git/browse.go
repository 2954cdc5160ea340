package git

import "context"

// Browse opens a commit of one branch, and fetches only what is read of it, so
// that the cost does not grow with the branch. It returns nil where the remote
// can only fetch whole commits.
func (r *Remote) Browse(ctx context.Context, commit string) (*Tree, error) {
	if r.wire == nil {
		return nil, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.repo.Has(commit) {
		args := []string{"deepen 1", "filter tree:0"}
		if r.browsed != "" {
			// What is new since the last look is little, and likely to be read.
			args = []string{"shallow " + r.browsed, "have " + r.browsed}
		}
		if err := r.download(ctx, []string{commit}, args...); err != nil {
			return nil, err
		}
	}
	r.browsed = commit
	t, err := r.repo.Browse(commit)
	// The tree outlives the call.
	ctx = context.WithoutCancel(ctx)
	t.supply = func(whole bool, ids ...string) error {
		if whole {
			return r.download(ctx, ids)
		}
		// No filter applies to an object that is asked for by id.
		return r.download(ctx, ids, "filter tree:0")
	}
	return t, err
}
