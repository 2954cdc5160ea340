package loop

import "cmp"

// This file has the rules for a run on an open pull request of the loop's own. Such a
// run is about the base branch, so it starts from a merge of that into the pull request.

// MergesBase reports whether the run is of that kind. A goal that a person typed on
// the pull request is about that alone.
func (s State) MergesBase() bool {
	o := s.Origin
	return o.Branch != "" && s.ID != ForPR(o.PR) && !o.Typed && !s.IsChild()
}

// NeedsMerge reports whether the base branch has yet to be merged into the starting commit.
func (s State) NeedsMerge() bool {
	return s.MergesBase() && s.Baseline == nil && s.Partial == nil && s.MergedInto == ""
}

// BranchHead returns the commit of the run's branch that it builds on. That is
// Base, unless Base is a merge which is on no branch yet.
func (s State) BranchHead() string { return cmp.Or(s.MergedInto, s.Base.SHA) }

// CannotMerge reports whether the run waits for a person because that merge failed.
func (s State) CannotMerge() bool { return s.Ending != nil && s.Ending.Merging }
