package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
)

// workRef is the branch that a checkout is on.
const workRef = "refs/heads/looptick"

// A View says what a checkout holds.
type View struct {
	// Start is the commit that the work began on. Submodules and LFS files are
	// fetched only from the addresses that it gives.
	Start string
	// Commit is Start, or a child of Start.
	Commit string
	// Branch is the base branch, or "" for the default one.
	Branch string
	// Hidden, if set, leaves out history, tags and branches, and the files in
	// submodules that it matches. Start and Commit must not have such files.
	Hidden func(path string) bool

	submodule bool
	origin    string // a submodule's address
}

// Checkout creates a working tree in dir, with submodules and LFS files, but with no credentials and no link to r.
func (r *Repo) Checkout(ctx context.Context, dir string, v View) error {
	files, err := r.List(ctx, v.Commit)
	if err != nil {
		return err
	}
	git, err := r.attach(ctx, dir, v, files)
	if err != nil {
		return err
	}
	if _, err := git.run(ctx, "read-tree", "--reset", "-u", v.Commit); err != nil {
		return err
	}
	inner, err := r.nestedIn(ctx, v, files)
	for _, n := range inner {
		if err == nil {
			n.view, err = n.repo.visible(ctx, n.view)
		}
		if err == nil {
			err = n.repo.Checkout(ctx, filepath.Join(dir, n.path), n.view)
		}
		// Removing hidden files changes the submodule's commit, which git must neither report nor reset.
		for key, value := range map[string]string{"update": "none", "ignore": "all"} {
			if err == nil && n.view.Commit != files[n.path].SHA {
				_, err = git.run(ctx, "config", "submodule."+n.name+"."+key, value)
			}
		}
	}
	return err
}

// visible returns a submodule's view without its hidden files.
func (r *Repo) visible(ctx context.Context, v View) (View, error) {
	if v.Hidden == nil {
		return v, nil
	}
	files, err := r.List(ctx, v.Commit)
	if err != nil {
		return v, err
	}
	var removals []Change
	for file := range files {
		if v.Hidden(file) {
			removals = append(removals, Change{Path: file})
		}
	}
	if len(removals) == 0 {
		return v, nil
	}
	tree, err := r.Apply(ctx, v.Commit, removals)
	if err == nil {
		v.Commit, err = r.Commit(ctx, tree, "Files that the agent may see\n")
	}
	return v, err
}

// Switches reports whether Switch can apply a change. Submodules and .gitattributes need a new checkout.
func Switches(c Change) bool {
	return c.Old.Mode != ModeSubmodule && c.New.Mode != ModeSubmodule && filepath.Base(c.Path) != ".gitattributes"
}

// Switch moves a copy of a checkout of from to another view. It rewrites only the
// paths that differ, and so keeps what setup made. It returns those changes.
func (r *Repo) Switch(ctx context.Context, dir, from string, v View) ([]Change, error) {
	changes, err := r.Diff(ctx, from, v.Commit)
	if err != nil {
		return nil, err
	}
	return changes, r.switchFiles(ctx, dir, changes, v)
}

func (r *Repo) switchFiles(ctx context.Context, dir string, changes []Change, v View) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var written []string
	for _, c := range changes {
		if c.New.Exists() {
			written = append(written, c.Path)
			continue
		}
		if err := root.RemoveAll(c.Path); err != nil {
			return err
		}
		// As in a fresh checkout, a folder goes with its last file.
		for parent := filepath.Dir(c.Path); parent != "." && root.Remove(parent) == nil; {
			parent = filepath.Dir(parent)
		}
	}
	// Setup may have changed .git/config, so it is restored only after our git commands have run.
	settings, settingsErr := readSmall(root, ".git/config")
	if err := root.RemoveAll(".git"); err != nil {
		return err
	}
	files, err := r.List(ctx, v.Commit)
	if err != nil {
		return err
	}
	git, err := r.attach(ctx, dir, v, files)
	if err != nil {
		return err
	}
	if _, err := git.run(ctx, "read-tree", "--reset", v.Commit); err != nil {
		return err
	}
	if _, err := git.feed(ctx, terminated(written), "checkout-index", "--force", "-z", "--stdin"); err != nil {
		return err
	}
	if _, err := git.run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil || settingsErr != nil {
		return err
	}
	return root.WriteFile(".git/config", settings, 0o644)
}

// readSmall reads a file that a command may have replaced with anything.
func readSmall(root *os.Root, name string) ([]byte, error) {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return nil, fs.ErrInvalid
	}
	return root.ReadFile(name)
}

// Export calls use with a scratch folder that has some files of a tree, as a checkout would convert them.
func (r *Repo) Export(ctx context.Context, start, tree string, paths []string, use func(dir string)) error {
	dir, err := os.MkdirTemp(r.dir, "export")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	_, err = r.editIndex(ctx, tree, func(git runner) error {
		git = r.withLFS(git.with("GIT_WORK_TREE="+dir), r.lfsSettings(ctx, start)...)
		git.dir = dir
		_, err := git.feed(ctx, terminated(paths), "checkout-index", "-z", "--stdin")
		return err
	})
	if err == nil {
		use(dir)
	}
	return err
}
