package guard

import (
	"context"
	"maps"
	"slices"

	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/verify/harness"
)

// This file tells the probes what the parts of an inspected commit are.

// Follow returns the resets for a second pass whose tests follow the work's moves and renames, or nil if there are none.
func (g *Guard) Follow(ctx context.Context, f Findings) ([]harness.Reset, error) {
	moves, err := g.repo.Renames(ctx, g.base, f.commit)
	if err != nil {
		return nil, err
	}
	return g.harness.Follow(g.tree(f.entries), f.Changed, f.Resets, moves), g.unread
}

// Additions reports whether a commit's changes to the tests only add to them.
func (g *Guard) Additions(f Findings) harness.Additions {
	return g.harness.Additions(g.tree(f.entries), f.Resets)
}

// Supports returns the parts of judged that may only configure, feed or stand in for a check. judged is the
// inspected commit, perhaps with its tests put back. A path that the definition names is never among them.
func (g *Guard) Supports(ctx context.Context, f Findings, judged string) ([]harness.Support, error) {
	changes, err := g.repo.Diff(ctx, g.base, judged)
	if err != nil {
		return nil, err
	}
	entries, paths := g.after(changes)
	paths = slices.DeleteFunc(paths, func(p string) bool {
		// Where the tests were put back, what is left of a mixed file is work.
		isTest := func(r harness.Reset) bool { return r.Path == p && (r.Content == nil || judged == f.commit) }
		return !slices.Contains(f.Changed, p) || slices.ContainsFunc(f.Resets, isTest)
	})
	return slices.DeleteFunc(g.harness.Supports(g.tree(entries), paths), func(s harness.Support) bool {
		return g.def.Allow.Match(s.Path) || g.def.Only.Match(s.Path)
	}), g.unread
}

// after returns the starting commit's files with changes made, and the paths that changed.
func (g *Guard) after(changes []git.Change) (entries map[string]git.Entry, paths []string) {
	entries = maps.Clone(g.entries)
	for _, c := range changes {
		if paths = append(paths, c.Path); c.New.Exists() {
			entries[c.Path] = c.New
		} else {
			delete(entries, c.Path)
		}
	}
	return entries, paths
}

// Files returns the starting commit's plain files.
func (g *Guard) Files() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.entries)), func(p string) bool {
		return !g.entries[p].IsBlob() || g.entries[p].Mode == git.ModeLink
	})
}

// IsSource reports whether a file of the starting commit is the project's own source.
func (g *Guard) IsSource(file string) bool {
	return !g.def.Hide.Match(file) && g.harness.IsSource(file)
}

// MayBeExamined reports whether a file of the starting commit could be what a check is about: it is no test, no part
// of the harness, and not named like settings.
func (g *Guard) MayBeExamined(file string) bool {
	return g.IsSource(file) || !g.def.Hide.Match(file) && !harness.NamedLikeSettings(file) && !g.harness.IsCheck(file)
}

// KindOf returns the kind of a file of the inspected commit.
func (g *Guard) KindOf(f Findings, file string) harness.Kind {
	return harness.KindOf(harness.Tree{Files: map[string]harness.Mode{file: modes[f.entries[file].Mode]}, Read: g.reader(f.entries)}, file)
}
