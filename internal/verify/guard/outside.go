package guard

import (
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	addedLine    = lazyregexp.MustCompile(`(?m)^\+.*`)
	absolutePath = lazyregexp.MustCompile(`(?:/[\w.@+-]+){2,}`)
)

// maxSearched is how much of a diff is searched for paths.
const maxSearched = 1 << 20

// Outside returns the files that the agent created outside the checkout, and that commit refers to by absolute
// path. The checks would find such a file on this machine, but no other clone would have it.
func (g *Guard) Outside(ctx context.Context, commit string, isAgents func(path string) bool) (breaches []verdict.Breach, err error) {
	patch, _, err := g.repo.Patch(ctx, g.base, commit, maxSearched)
	var paths []string
	for _, line := range addedLine.FindAllString(patch, -1) {
		paths = append(paths, absolutePath.FindAllString(line, -1)...)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if len(breaches) < maxNamed && isAgents(path) {
			breaches = append(breaches, g.breach(path, "was made by the agent outside the repository, and the change names it; move it into the repository, or delete it"))
		}
	}
	return breaches, err
}
