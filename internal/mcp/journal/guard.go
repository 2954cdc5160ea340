package journal

import (
	"cmp"
	"fmt"
)

// A Start is the git working tree in which a loop began. The guard compares later files with it.
type Start struct {
	Top  string `json:"top"`
	Tree string `json:"tree"` // its files, with any uncommitted changes
}

// Guarded is what the guard adds to a pass.
type Guarded struct {
	// Tree has the files that passed.
	Tree string `json:"tree,omitempty"`
	// Unverified says why the pass shows nothing, where further work on the files may not help.
	Unverified string `json:"unverified,omitempty"`
}

// Replaced reports whether the verifier or its folder differs from the loop's first.
func (s *State) Replaced() bool {
	return s.First.Dir() != s.Dir() || !sameJSON(withoutEvery(s.First.Config.Verifier), withoutEvery(s.Config.Verifier))
}

// Verified reports whether the verifier passed after the latest action, and the pass holds. The sentence explains the
// answer.
func (s *State) Verified() (bool, string) {
	switch {
	case s.Config.Verifier == nil:
		return false, "Not verified: the loop has no verifier."
	case s.Last == nil:
		return false, "Not verified: the verifier has given no answer."
	case !s.Last.Passed:
		return false, fmt.Sprintf("Not verified: the verifier failed after action %d (%s).", s.Last.Iteration, s.Last.Result.Cause)
	case s.Last.Iteration < s.Iterations:
		return false, fmt.Sprintf("Not verified: the verifier passed after action %d, but has not seen action %d.", s.Last.Iteration, s.Iterations)
	case s.Last.Unverified != "" || s.Stale != "":
		return false, fmt.Sprintf("Not verified: the verifier passed after action %d, but %s.", s.Last.Iteration, cmp.Or(s.Last.Unverified, s.Stale))
	case s.Start == Start{}:
		return true, "Verified: the verifier passed after the last action. " + s.NoGuard()
	default:
		return true, "Verified: the verifier passed after the last action, and the guard accepts the change."
	}
}

// NoGuard says why a loop has no guard.
func (o Opened) NoGuard() string {
	return "No guard applied: " + cmp.Or(o.Unguarded, "that takes a loop which starts in a git repository") + "."
}
