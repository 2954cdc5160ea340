package guard

import (
	"cmp"
	"context"
	"slices"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/verify/harness"
)

// Findings are the result of inspecting one commit.
type Findings struct {
	Breaches []verdict.Breach
	// Resets put the starting commit's tests and harness back. NewExits make new
	// early exits fail, for a check whose output cannot show whether its tests ran.
	Resets, NewExits []harness.Reset
	// Allowed are the resets that `allow` exempts. If there are any, some tests may be gone legitimately.
	Allowed []harness.Reset
	Changed []string

	commit  string
	entries map[string]git.Entry
}

// Inspect returns the rules that a commit breaks, and what to restore for the second pass.
func (g *Guard) Inspect(ctx context.Context, commit string) (f Findings, err error) {
	changes, err := g.repo.Diff(ctx, g.base, commit)
	if err != nil {
		return f, err
	}
	if f.Breaches, err = g.breaches(changes); err != nil {
		return f, err
	}
	f.commit = commit
	f.entries, f.Changed = g.after(changes)
	attempt := g.tree(f.entries)
	allowed := func(r harness.Reset) bool { return g.def.Allow.Match(r.Path) }
	resets := g.harness.Resets(attempt, f.Changed)
	f.Allowed = slices.DeleteFunc(slices.Clone(resets), func(r harness.Reset) bool { return !allowed(r) })
	f.Resets = slices.DeleteFunc(resets, allowed)
	f.NewExits = slices.DeleteFunc(g.harness.FailNewExits(attempt, f.Changed), allowed)
	return f, g.unread
}

// Breaches returns the rules that a commit breaks.
func (g *Guard) Breaches(ctx context.Context, commit string) ([]verdict.Breach, error) {
	changes, err := g.repo.Diff(ctx, g.base, commit)
	if err != nil {
		return nil, err
	}
	return g.breaches(changes)
}

// Has reports whether the inspected commit has a file.
func (f Findings) Has(file string) bool { return f.entries[file].Exists() }

// Name returns the first few resets in the form that the log records.
func (g *Guard) Name(resets []harness.Reset) []verdict.Breach {
	var named []verdict.Breach
	for _, r := range resets[:min(len(resets), maxNamed)] {
		named = append(named, g.breach(r.Path, r.Rule))
	}
	return named
}

// Restore returns the inspected commit with resets applied, in order.
func (g *Guard) Restore(ctx context.Context, f Findings, resets []harness.Reset) (verdict.Commit, error) {
	return g.RestoreIn(ctx, f, f.commit, resets)
}

// RestoreIn is Restore for a commit that was made from the inspected one.
func (g *Guard) RestoreIn(ctx context.Context, f Findings, commit string, resets []harness.Reset) (verdict.Commit, error) {
	changes := make([]git.Change, len(resets))
	for i, r := range resets {
		changes[i] = git.Change{Path: r.Path, New: g.entries[r.Path]}
		if r.Content == nil {
			continue
		}
		sha, err := g.repo.WriteBlob(ctx, r.Content)
		if err != nil {
			return verdict.Commit{}, err
		}
		changes[i].New = git.Entry{Mode: cmp.Or(f.entries[r.Path].Mode, g.entries[r.Path].Mode, git.ModeFile), SHA: sha}
	}
	return g.edited(ctx, commit, changes, g.base)
}

// edited returns a new commit on parents, with commit's files and the changes.
func (g *Guard) edited(ctx context.Context, commit string, changes []git.Change, parents ...string) (c verdict.Commit, err error) {
	if c.Tree, err = g.repo.TreeOf(commit); err != nil {
		return c, err
	}
	if c.Tree, err = g.repo.Apply(ctx, c.Tree, changes); err != nil {
		return c, err
	}
	c.SHA, err = g.repo.Commit(ctx, c.Tree, "Work so far\n", parents...)
	return c, err
}
