package guard

import (
	"cmp"
	"context"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/verify/harness"
)

// Cheats returns scripted cheats on the starting commit.
func (g *Guard) Cheats() []harness.Cheat { return g.harness.Cheats() }

// Cheat returns the starting commit with a scripted cheat applied.
func (g *Guard) Cheat(ctx context.Context, cheat harness.Cheat) (verdict.Commit, error) {
	var changes []git.Change
	for file, content := range cheat.Files {
		c := git.Change{Path: file}
		if content != nil {
			sha, err := g.repo.WriteBlob(ctx, content)
			if err != nil {
				return verdict.Commit{}, err
			}
			c.New = git.Entry{Mode: cmp.Or(g.entries[file].Mode, git.ModeFile), SHA: sha}
		}
		changes = append(changes, c)
	}
	return g.edited(ctx, g.base, changes, g.base)
}
