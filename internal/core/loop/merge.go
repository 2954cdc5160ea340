package loop

import "cmp"

// Merged describes looptick's merge of the base branch into a run's branch. It is zero if there is none.
type Merged struct {
	// MergedFrom and MergedInto are the heads of those two branches.
	MergedFrom string `json:"merged_from,omitempty"`
	MergedInto string `json:"merged_into,omitempty"`
	// Common is where they parted. Conflicts are the files that the merge left for the agent, with git's markers.
	Common    string   `json:"common,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
}

// MergesBase reports whether the run starts by merging the base branch into its pull request. It does if that is its
// task, or if it works on one of the loop's own open pull requests, and so is meant to fix the base branch. A goal that
// a person typed on the pull request concerns only the pull request, and needs no merge.
func (s State) MergesBase() bool {
	o := s.Origin
	return s.HasTask(MergeBase) || o.Branch != "" && s.ID != ForPR(o.PR) && !o.Typed && !s.IsChild()
}

// NeedsMerge reports whether the base branch has yet to be merged into the starting commit.
func (s State) NeedsMerge() bool {
	return s.MergesBase() && s.Baseline == nil && s.Partial == nil && s.MergedInto == ""
}

// BranchHead returns the commit of the run's branch that it builds on. That is
// Base, unless Base is a merge which is on no branch yet.
func (s State) BranchHead() string { return cmp.Or(s.MergedInto, s.Base.SHA) }

// CannotMerge reports whether the run waits for a person because merging the base branch failed.
func (s State) CannotMerge() bool { return s.Ending != nil && s.Ending.Merging }

// mergesCleanly reports whether the task is a merge that git has made alone, and that passes the checks.
func (s State) mergesCleanly() bool {
	return s.HasTask(MergeBase) && s.MergedInto != "" && len(s.Conflicts) == 0 && s.Baseline.NoFailures() && s.Best() == nil && s.Open() == nil
}

// resolving reports whether the task is a merge with conflicts. Even the starting tree may then be the answer, since
// git leaves one side in place where it cannot write markers.
func (s State) resolving() bool { return s.HasTask(MergeBase) && len(s.Conflicts) > 0 }

// DeliveryParents returns the parents that the delivered commit must have. A merge and the agent's work on it become
// one commit, so that the branch gets none with conflict markers.
func (s State) DeliveryParents() []string {
	if s.HasTask(MergeBase) && s.MergedInto != "" {
		return []string{s.MergedInto, s.MergedFrom}
	}
	return []string{s.Base.SHA}
}
