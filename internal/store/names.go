package store

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/loop"
)

// BestRef is where a run's best commit is kept. A push there starts no workflow.
func BestRef(s loop.State) string { return fmt.Sprintf("refs/looptick/%s/%d", s.ID, s.Run) }

// CIPrefix starts the name of every CIBranch.
const CIPrefix = "looptick-ci/"

// CIBranch is where a commit waits while the repository's own workflow checks it.
func CIBranch(s loop.State) string { return CIPrefix + s.ID }

// OwnPrefix starts the name of the branch on which a loop with no pull request leaves its result.
const OwnPrefix = "looptick/"

// OwnBranch returns the branch for a result that belongs on no pull request yet.
// Work for two base branches must not replace each other.
func OwnBranch(id string, o loop.Origin) string {
	if o.Aside {
		return OwnPrefix + id + "-on-" + strings.ReplaceAll(o.Target, "/", "-")
	}
	return OwnPrefix + id
}

// LessonsBranch is where a run proposes its lessons.
func LessonsBranch(s loop.State) string {
	return fmt.Sprintf("%s%s-lessons-%d", OwnPrefix, s.ID, s.Run)
}

// Owns reports whether a branch is one of looptick's own.
func Owns(branch string) bool {
	return branch == Branch || strings.HasPrefix(branch, OwnPrefix) || strings.HasPrefix(branch, CIPrefix)
}
