package loop

import (
	"cmp"
	"strings"
)

// Asker returns the login of the person who asked for a run on GitHub, or "". A push or a schedule asks for nothing.
func (s State) Asker() string {
	o := s.Origin
	if s.Task != nil && s.Task.By != "" {
		return s.Task.By
	}
	if o.Workflow == "" || strings.HasSuffix(o.By, "[bot]") || o.Trigger != (Trigger{}) && o.Issue == 0 {
		return ""
	}
	return o.By
}

// Reviewers returns who is asked to review the run's own pull request.
func (s State) Reviewers() []string {
	if asker := s.Asker(); s.Def.PullRequest.Reviewers == nil && asker != "" {
		return []string{asker}
	}
	return s.Def.PullRequest.Reviewers
}

// A Hold says why the repository's CI does not run by itself on a commit that the workflow's own token has pushed.
type Hold string

// The holds.
const (
	AwaitsApproval Hold = "approval" // its runs for the pull request wait for a writer's click
	NotStarted     Hold = "push"     // it runs on pushes, and that token's start nothing
)

// Verified returns the commit that the checks ran on.
func (p Delivered) Verified() string { return cmp.Or(p.From, p.Commit) }

// Verified returns the commit that the checks ran on.
func (p Drafted) Verified() string { return cmp.Or(p.From, p.Commit) }

// DeliversMerge reports whether a delivery would put a merge commit on the branch.
func (s State) DeliversMerge() bool { return s.MergedInto != "" || len(s.DeliveryParents()) > 1 }

// MindsRules reports whether the rules on the run's branch are to be looked at before some work, which is the first that
// costs money.
func (s State) MindsRules(w Work) bool {
	return s.Paid(w) && s.Ending == nil && s.Best() == nil && s.Open() == nil && !s.IsChild() && !s.rulesWaived
}
