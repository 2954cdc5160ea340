package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// These name the trees of a snapshot.
const (
	workTree   = "work"
	homeTree   = "home"
	tempTree   = "tmp"
	slashTree  = "slash-tmp"
	cachesTree = "caches"
)

// setupTrees are those in which setup leaves its result.
var setupTrees = []string{workTree, homeTree, tempTree, slashTree}

// A snapshot is what setup left, and the toolchains' caches, kept where no command can reach them. Its exported fields
// are stored with it.
type snapshot struct {
	dir string
	// untouched says that setup ran on a commit that no agent wrote, or that nothing depends on that.
	untouched bool
	// revealing says that setup may have read a hidden file, so its result is not for the agent.
	revealing bool
	// secret names the trees that hold a secret.
	secret []string

	// Commit is the one in the checkout, or "" if there is no result of setup.
	Commit string
	Inputs inputs
	// OneTick says that setup has to run again in the next tick.
	OneTick bool
	// Checked is the commit whose checks last filled the caches, and Renewed when the snapshot last started over.
	Checked string
	Renewed time.Time
	Born    time.Time // when the caches were last empty
	Hosts   verdict.Hosts
	Records map[string]*treecopy.Record
}

func newSnapshot(dir string) *snapshot {
	return &snapshot{dir: dir, Renewed: time.Now(), Born: time.Now(), Records: map[string]*treecopy.Record{}}
}

func (s *snapshot) tree(name string) string { return filepath.Join(s.dir, name) }

func (s *snapshot) has(name string) bool {
	_, ok := s.Records[name]
	return ok
}

// placeOf returns where commands use a tree.
func (w *Workspace) placeOf(tree string, box *sandbox.Box) string {
	switch tree {
	case workTree:
		return w.Site.Work()
	case homeTree:
		return w.Site.Home()
	case tempTree:
		return box.Temp()
	case slashTree:
		return box.SlashTmp()
	default:
		return w.gathered()
	}
}

// serves reports whether setup would do on a commit what it did for the snapshot, which may be nil.
func (w *Workspace) serves(ctx context.Context, s *snapshot, commit string) (bool, error) {
	if s == nil || s.Commit == "" || !w.Repo.Has(s.Commit) {
		return false, nil
	} else if s.Commit == commit {
		return true, nil
	}
	changes, err := w.Repo.Diff(ctx, s.Commit, commit)
	return err == nil && !slices.ContainsFunc(changes, func(c git.Change) bool { return s.Inputs.include(c, s.tree(workTree)) }), err
}

// An inspector is called with each file and link that is copied into a tree of a snapshot.
type inspector func(tree, file string, link bool) error

// keep copies a tree into the snapshot.
func (s *snapshot) keep(name, from string, inspect inspector) (err error) {
	copied := func(file string, link bool) error { return inspect(name, file, link) }
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	s.Records[name], err = treecopy.Keep(from, s.tree(name), s.Records[name], copied)
	return err
}

// restore makes the place of a tree as the snapshot has it.
func (s *snapshot) restore(name, to string, owner treecopy.Owner) error {
	record, err := treecopy.Restore(s.tree(name), to, s.Records[name], owner)
	if err == nil {
		s.Records[name] = record
	}
	return err
}

// drop removes some trees, and with them setup's result.
func (s *snapshot) drop(trees ...string) (err error) {
	s.Commit, s.Inputs = "", inputs{}
	for _, name := range trees {
		delete(s.Records, name)
		err = errors.Join(err, treecopy.Remove(s.tree(name)))
	}
	return err
}

// keepCheckout copies the checkout into the snapshot. Of .git only the settings go along, since each use gets a new one.
func (w *Workspace) keepCheckout(s *snapshot, inspect inspector) error {
	gitDir := filepath.Join(w.Site.Work(), ".git")
	if isFolder(w.Site.Root(), workTree+"/.git") {
		entries, err := os.ReadDir(gitDir)
		for _, e := range entries {
			if e.Name() != "config" {
				err = errors.Join(err, treecopy.Remove(filepath.Join(gitDir, e.Name())))
			}
		}
		if err != nil {
			return err
		}
	}
	return s.keep(workTree, w.Site.Work(), inspect)
}
