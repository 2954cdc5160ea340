package git

import (
	"cmp"
	"context"
)

// A Lineage says how far a commit is the work of people.
type Lineage struct {
	// Trusted is the commit's newest ancestor on the base branch, or in a person's clone below HEAD. It may be the
	// commit itself, and is "" if there is none.
	Trusted string
	// ByPeople says that looptick made none of the commits since then.
	ByPeople bool
}

// LineageOf returns a commit's lineage. branch is the base branch, or "" for the default one.
func (r *Repo) LineageOf(ctx context.Context, commit, branch string) (l Lineage, err error) {
	if ours.MatchString(BranchRef(branch)) {
		return l, nil
	}
	git, tip := plainRunner(), remoteBranches+"HEAD"
	if clone, local := r.source.(*Clone); local {
		git, tip = clone.runner, "HEAD"
	} else if dir, err := r.historyOf(ctx, commit, branch); err != nil {
		return l, err
	} else {
		git = git.with("GIT_DIR=" + dir)
	}
	// A branch that has gone, or a commit that the clone lacks, leaves nothing to trust.
	if l.Trusted, _ = git.mergeBase(ctx, tip, commit); l.Trusted == "" || l.Trusted == commit {
		l.ByPeople = l.Trusted == commit
		return l, ctx.Err()
	}
	made, err := git.run(ctx, "rev-list", "--max-count=1", "--fixed-strings", "--author=<"+email+">", commit, "--not", tip)
	l.ByPeople = made == "" && err == nil
	return l, cmp.Or(ctx.Err(), err)
}
