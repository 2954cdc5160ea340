package engine

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/git"
)

// The bounds on instruction files in a prompt: their text, and their number.
const (
	maxInstructions     = 32 << 10
	maxInstructionFiles = 40
)

// instructions returns the repository's instruction files at the run's starting
// commit, outermost first, so that no attempt can instruct a later call.
func (b *Bench) instructions(ctx context.Context, s loop.State) ([]agent.Document, error) {
	files, err := b.Repo.List(ctx, s.Base.SHA)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(p string) bool { return !agent.IsInstructions(p) || s.Def.Hide.Match(p) })
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	var documents []agent.Document
	given := map[[2]string]bool{} // folder and blob: CLAUDE.md is often a link to AGENTS.md, or a copy
	room := maxInstructions
	for _, p := range paths[:min(len(paths), maxInstructionFiles)] {
		entry := files[p]
		if entry.Mode == git.ModeLink {
			link, err := b.Repo.ReadBlob(entry.SHA, 4096)
			if err != nil {
				return nil, err
			}
			if target := path.Join(path.Dir(p), string(link)); !s.Def.Hide.Match(target) {
				entry = files[target]
			}
		}
		key := [2]string{path.Dir(p), entry.SHA}
		if !entry.IsBlob() || entry.Mode == git.ModeLink || given[key] {
			continue
		}
		given[key] = true
		text, err := b.Repo.ReadBlob(entry.SHA, int64(room)+1)
		switch {
		case err != nil:
			return nil, err
		case len(text) > room:
			documents = append(documents, agent.Document{Path: p})
		case len(text) > 0:
			documents, room = append(documents, agent.Document{Path: p, Text: string(text)}), room-len(text)
		}
	}
	return documents, nil
}
