package store

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
)

// BestRef is where a run's best commit is kept. A push there starts no workflow.
func BestRef(s loop.State) string { return bestRefAt(s.Address()) }

func bestRefAt(at loop.Address) string { return fmt.Sprintf("refs/looptick/%s/%d", at.ID, at.Run) }

// DeliveredRef keeps the commit that a run last put on a branch, which a later run may replace there.
func DeliveredRef(s loop.State) string { return BestRef(s) + ".delivered" }

// CIPrefix starts the name of every CIBranch.
const CIPrefix = "looptick-ci/"

// CIBranch is where a commit waits while the repository's own workflow checks it.
func CIBranch(s loop.State) string { return CIPrefix + s.ID }

// OwnPrefix starts the name of the branch on which a loop with no pull request leaves its result.
const OwnPrefix = "looptick/"

// sparePrefix stands in for OwnPrefix where git could not have a branch of that name.
const sparePrefix = "looptick-work/"

// OwnBranches returns the names that a run's result may get, in order of preference.
func OwnBranches(s loop.State) []string {
	usual := OwnBranch(s.ID, s.Origin)
	numbered := fmt.Sprintf("%s-run-%d", usual, s.Run)
	return []string{usual, numbered, spare(usual), spare(numbered)}
}

func spare(branch string) string { return sparePrefix + strings.TrimPrefix(branch, OwnPrefix) }

// IsOwnBranch reports whether some run of a loop with this origin may have got that branch.
func IsOwnBranch(branch, id string, o loop.Origin) bool {
	usual, branch := spare(OwnBranch(id, o)), spare(strings.TrimPrefix(branch, sparePrefix))
	return branch == usual || strings.HasPrefix(branch, usual+"-run-")
}

// OwnBranch returns the branch for a result that belongs on no pull request yet.
// Work for two base branches must not replace each other.
func OwnBranch(id string, o loop.Origin) string {
	if o.Aside {
		return OwnPrefix + id + "-on-" + strings.ReplaceAll(o.Target, "/", "-")
	}
	return OwnPrefix + id
}

// BatchBranches returns the names that a campaign's next batch may get, in order of preference.
func BatchBranches(s loop.State, commit string) []string {
	usual := fmt.Sprintf("%s-%d.%d", OwnBranch(s.ID, s.Origin), s.Run, len(s.Campaign.Delivered)+1)
	return []string{usual, spare(usual), fmt.Sprintf("%s-%.7s", spare(usual), commit)}
}

// LessonsBranches returns the names of the branch on which a run proposes its lessons, in order of preference.
func LessonsBranches(s loop.State) []string {
	usual := fmt.Sprintf("%s%s-lessons-%d", OwnPrefix, s.ID, s.Run)
	return []string{usual, spare(usual)}
}

// Owns reports whether a branch is one of looptick's own.
func Owns(branch string) bool {
	return branch == Branch || strings.HasPrefix(branch, OwnPrefix) || strings.HasPrefix(branch, sparePrefix) || strings.HasPrefix(branch, CIPrefix)
}
