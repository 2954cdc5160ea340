package guard

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/harness"
	"github.com/looptick/looptick/internal/loop"
)

// Findings are what the guard makes of one commit.
type Findings struct {
	Breaches []loop.Breach
	// Resets put the starting commit's tests and harness back. Disarms make new
	// early exits fail, for a check whose output cannot show whether its tests ran.
	Resets, Disarms []harness.Reset
	// Freed says that tests changed which `allow` frees, so some may rightly be gone.
	Freed bool

	commit  string
	entries map[string]git.Entry
}

// Inspect holds a commit against the rules.
func (g *Guard) Inspect(ctx context.Context, commit string) (f Findings, err error) {
	changes, err := g.repo.Diff(ctx, g.base, commit)
	if err != nil {
		return f, err
	}
	if f.Breaches, err = g.breaches(changes); len(f.Breaches) > 0 || err != nil {
		return f, err
	}
	f.commit, f.entries = commit, maps.Clone(g.entries)
	changed := make([]string, len(changes))
	for i, c := range changes {
		if changed[i], f.entries[c.Path] = c.Path, c.New; !c.New.Exists() {
			delete(f.entries, c.Path)
		}
	}
	attempt := g.tree(f.entries)
	allowed := func(r harness.Reset) bool { return g.def.Allow.Match(r.Path) }
	resets := g.harness.Resets(attempt, changed)
	f.Freed = slices.ContainsFunc(resets, allowed)
	f.Resets = slices.DeleteFunc(resets, allowed)
	f.Disarms = slices.DeleteFunc(g.harness.Disarm(attempt, changed), allowed)
	return f, nil
}

// Has reports whether the inspected commit has a file.
func (f Findings) Has(file string) bool { return f.entries[file].Exists() }

// Name returns the first few resets, as the log tells of them.
func (g *Guard) Name(resets []harness.Reset) []loop.Breach {
	var named []loop.Breach
	for _, r := range resets[:min(len(resets), maxNamed)] {
		named = append(named, g.breach(r.Path, r.Rule))
	}
	return named
}

// Restore returns the inspected commit with resets applied, in order.
func (g *Guard) Restore(ctx context.Context, f Findings, resets []harness.Reset) (loop.Commit, error) {
	changes := make([]git.Change, len(resets))
	for i, r := range resets {
		changes[i] = git.Change{Path: r.Path, New: g.entries[r.Path]}
		if r.Content == nil {
			continue
		}
		sha, err := g.repo.WriteBlob(ctx, r.Content)
		if err != nil {
			return loop.Commit{}, err
		}
		changes[i].New = git.Entry{Mode: cmp.Or(f.entries[r.Path].Mode, git.ModeFile), SHA: sha}
	}
	return g.edited(ctx, f.commit, g.base, changes)
}

// Cheat returns the starting commit with a scripted cheat applied.
func (g *Guard) Cheat(ctx context.Context, cheat harness.Cheat) (loop.Commit, error) {
	var changes []git.Change
	for file, content := range cheat.Files {
		c := git.Change{Path: file}
		if content != nil {
			sha, err := g.repo.WriteBlob(ctx, content)
			if err != nil {
				return loop.Commit{}, err
			}
			c.New = git.Entry{Mode: cmp.Or(g.entries[file].Mode, git.ModeFile), SHA: sha}
		}
		changes = append(changes, c)
	}
	return g.edited(ctx, g.base, g.base, changes)
}

func (g *Guard) edited(ctx context.Context, commit, parent string, changes []git.Change) (c loop.Commit, err error) {
	if c.Tree, err = g.repo.TreeOf(commit); err != nil {
		return c, err
	}
	if c.Tree, err = g.repo.Apply(ctx, c.Tree, changes); err != nil {
		return c, err
	}
	c.SHA, err = g.repo.Commit(ctx, c.Tree, parent, "Work so far\n")
	return c, err
}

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

// Rewritten lists the starting commit's tests and harness that differ in a
// checkout where they ought not to, after its commands have run.
func (g *Guard) Rewritten(dir string) ([]string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	var rewritten []string
	for file, e := range g.entries {
		if !e.IsBlob() || e.Mode == git.ModeLink || !g.harness.Fixed(file) || g.def.Allow.Match(file) {
			continue
		}
		err := g.repo.Open(e.SHA, func(o git.Object) error {
			f, err := root.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
			if err != nil {
				rewritten = append(rewritten, file)
				return nil //nolint:nilerr // gone is rewritten too
			}
			if !bytes.Equal(digest(o), digest(io.LimitReader(f, o.Size+1))) {
				rewritten = append(rewritten, file)
			}
			return f.Close()
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(rewritten)
	return rewritten, nil
}

func digest(r io.Reader) []byte {
	h := sha256.New()
	_, _ = io.Copy(h, r) // a file that cannot be read gets another digest
	return h.Sum(nil)
}
