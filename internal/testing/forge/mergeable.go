package forge

// RequireUpToDate says whether a pull request has to hold its base's tip. At first it need not.
func (r *Repo) RequireUpToDate(required bool) {
	defer r.f.lock()()
	r.upToDateOnly = required
}

// MergeState is CLEAN, BEHIND or DIRTY, as git finds it. It does not count as asking GitHub.
func (r *Repo) MergeState(number int) string {
	r.f.t.Helper()
	defer r.f.lock()()
	return r.mergeState(r.mustIssue(number).pull)
}

func (r *Repo) mergeState(p *pull) string {
	switch base := r.branches()[p.base]; {
	case r.command("merge-tree", "--write-tree", base, p.headSHA).Run() != nil:
		return "DIRTY"
	case r.upToDateOnly && r.command("merge-base", "--is-ancestor", base, p.headSHA).Run() != nil:
		return "BEHIND"
	}
	return "CLEAN"
}

// askMergeState is UNKNOWN the first time after a change, when GitHub only starts to work it out.
func (r *Repo) askMergeState(i *issue) string {
	p := i.pull
	if commits := r.branches()[p.base] + p.headSHA; p.asked != commits || !i.closed.IsZero() {
		p.asked = commits
		return "UNKNOWN"
	}
	return r.mergeState(p)
}
