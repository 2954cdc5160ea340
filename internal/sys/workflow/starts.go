package workflow

import "slices"

// RunsOnPull reports whether a new commit starts the workflow, in a pull request into a branch. Filters on paths are
// taken to let it through.
func (f File) RunsOnPull(base string) bool {
	e, listens := f.On["pull_request"]
	return listens && (e.Types == nil || slices.Contains(e.Types, "synchronize")) && e.acceptsBranch(base)
}

// RunsOnPush is RunsOnPull for a push to a branch.
func (f File) RunsOnPush(branch string) bool {
	e, listens := f.On["push"]
	return listens && e.acceptsBranch(branch)
}
