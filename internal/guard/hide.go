package guard

import (
	"context"
	"maps"
	"slices"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
)

// Hidden lists the starting commit's files that the agent may not see.
func (g *Guard) Hidden() []string {
	if len(g.def.Hide) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.entries)), func(file string) bool { return !g.def.Hide.Match(file) })
}

// Visible returns a commit and the starting commit as an agent may see them. No
// object that they lead to holds a hidden file.
func (g *Guard) Visible(ctx context.Context, commit loop.Commit) (base string, visible loop.Commit, err error) {
	var removals []git.Change
	for _, file := range g.Hidden() {
		removals = append(removals, git.Change{Path: file})
	}
	if len(removals) == 0 {
		return g.base, commit, nil
	}
	start, err := g.edited(ctx, g.base, "", removals)
	if commit.SHA == g.base || err != nil {
		return start.SHA, start, err
	}
	visible, err = g.edited(ctx, commit.SHA, start.SHA, removals)
	return start.SHA, visible, err
}
