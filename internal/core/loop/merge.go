package loop

import "cmp"

// MergesBase reports whether the run works on one of the loop's own open pull requests. Such a run
// is meant to fix the base branch, so it starts by merging that branch into the pull request. A
// goal that a person typed on the pull request concerns only the pull request, and needs no merge.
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

// CannotMerge reports whether the run waits for a person because merging the base branch failed.
func (s State) CannotMerge() bool { return s.Ending != nil && s.Ending.Merging }

// DeliveryParents returns the parents that the delivered commit must have.
func (s State) DeliveryParents() []string { return []string{s.Base.SHA} }
