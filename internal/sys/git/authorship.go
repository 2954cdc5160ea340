package git

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// Trailer begins a line of each commit that holds an agent's work. A delivered one has a real author, so only this tells.
const Trailer = "Looptick-Loop: "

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
	log, err := git.run(ctx, "rev-list", "--format=<%ae>%n%B", commit, "--not", tip)
	l.ByPeople = err == nil && !strings.Contains(log, "<"+email+">") && !strings.Contains(log, Trailer)
	return l, cmp.Or(ctx.Err(), err)
}

// Subjects returns the subjects of up to n commits that people have made, from a commit back.
func (r *Repo) Subjects(ctx context.Context, commit string, n int) ([]string, error) {
	out, err := r.run(ctx, "log", fmt.Sprint("--max-count=", n), "--no-merges", "--format=%s%x00", "--fixed-strings", "--invert-grep", "--grep="+Trailer, commit)
	return fields(strings.ReplaceAll(out, "\n", "")), err
}
