package git

import (
	"strings"
)

// A RefUpdate moves a ref from Old to New, where "" is no ref at all.
type RefUpdate struct {
	Ref, Old, New string
	Force         bool // update the ref whatever its old value
}

// BranchRef returns a branch's full name.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// Branches are a repository's branches, each with its tip.
type Branches map[string]string

// branchesIn reads lines of "SHA<tab>REF".
func branchesIn(listing string) Branches {
	branches := Branches{}
	for line := range strings.SplitSeq(listing, "\n") {
		if sha, name, ok := strings.Cut(line, "\t"+BranchRef("")); ok {
			branches[name] = sha
		}
	}
	return branches
}

// Allow reports whether git can create a branch of this name: a and a/b cannot both exist.
func (b Branches) Allow(name string) bool {
	for other := range b {
		if strings.HasPrefix(name, other+"/") || strings.HasPrefix(other, name+"/") {
			return false
		}
	}
	return true
}

// A RefusedError is a ref update that the repository rejected.
type RefusedError struct{ Detail string }

func (e *RefusedError) Error() string { return "the update was refused: " + e.Detail }

// TimedOut reports whether GitHub gave up on looking for changed workflows in the
// push. Its message blames a permission, but another try often works.
func (e *RefusedError) TimedOut() bool {
	return strings.Contains(e.Detail, "workflow") && strings.Contains(e.Detail, "due to timeout")
}

// OverWorkflow reports whether GitHub refused the push because of a workflow file.
func (e *RefusedError) OverWorkflow() bool {
	return e.TimedOut() || strings.Contains(e.Detail, "to create or update workflow")
}

// tipIn finds ref in lines of "SHA<tab>REF".
func tipIn(listing, ref string) string {
	for line := range strings.SplitSeq(listing, "\n") {
		if sha, name, _ := strings.Cut(line, "\t"); name == ref && !strings.Contains(sha, " ") {
			return sha
		}
	}
	return ""
}
