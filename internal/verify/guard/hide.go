package guard

import (
	"context"
	"maps"
	"slices"

	"github.com/looptick/looptick/internal/sys/git"
)

// hidden lists the starting commit's files that the agent may not see.
func (g *Guard) hidden() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.entries)), func(file string) bool { return !g.def.Hide.Match(file) })
}

// Visible returns v without the hidden files. No object that is reachable from the result contains one.
func (g *Guard) Visible(ctx context.Context, v git.View) (git.View, error) {
	if len(g.def.Hide) == 0 {
		return v, nil
	}
	v.Hidden = g.def.Hide.Match
	var removals []git.Change
	for _, file := range g.hidden() {
		removals = append(removals, git.Change{Path: file})
	}
	if len(removals) == 0 {
		return v, nil
	}
	start, err := g.edited(ctx, g.base, removals)
	work := start
	if v.Commit != g.base && err == nil {
		work, err = g.edited(ctx, v.Commit, removals, start.SHA)
	}
	v.Start, v.Commit = start.SHA, work.SHA
	return v, err
}
