package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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

// Checkout makes the new folder dir what a developer's clone would be, with its
// submodules and LFS files, but with no credential and nothing that leads back to us.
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

// Switches reports whether Switch can make a change. The others alter how
// further files are checked out, and so need a new checkout.
func Switches(c Change) bool {
	return c.Old.Mode != ModeSubmodule && c.New.Mode != ModeSubmodule && filepath.Base(c.Path) != ".gitattributes"
}

// Switch moves a copy of a checkout of from to another view. It rewrites only the
// paths that differ, and so keeps what setup made.
func (r *Repo) Switch(ctx context.Context, dir, from string, v View) error {
	changes, err := r.Diff(ctx, from, v.Commit)
	if err != nil {
		return err
	}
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
	// Commands have had their hands on the old git directory.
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
	_, err = git.feed(ctx, terminated(written), "checkout-index", "--force", "-z", "--stdin")
	return err
}

// attach gives dir a new git directory, but for its index. The git that it returns
// obeys that directory, and so is safe only until a command has run in dir.
func (r *Repo) attach(ctx context.Context, dir string, v View, files map[string]Entry) (git runner, err error) {
	gitDir := filepath.Join(dir, ".git")
	if err := r.fillGitDir(ctx, gitDir, v); err != nil {
		return git, err
	}
	git = plainRunner().with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir).configured(noSync)
	git.dir = dir
	// Without this, `git submodule status` would call them uninitialised.
	config := "[submodule]\n\tactive = .\n"
	if v.origin != "" && !strings.HasPrefix(v.origin, ".") {
		config += "[remote \"origin\"]\n\turl = " + strconv.Quote(withoutLogin(v.origin)) + "\n\tpushurl = none\n\tfetch = +refs/heads/*:" + remoteBranches + "*\n"
	}
	if lfs, err := r.usesLFS(files); err != nil {
		return git, err
	} else if lfs {
		settings := r.lfsSettings(ctx, v.Start)
		oids, err := r.fetchLFS(ctx, v, settings)
		if err = errors.Join(err, r.copyLFS(gitDir, oids)); err != nil {
			return git, err
		}
		git = r.withLFS(git, settings...)
		config += "[filter \"lfs\"]\n\tprocess = git-lfs filter-process\n\trequired = true\n"
	}
	head := v.Commit + "\n"
	contents := map[string]string{"config": r.checkoutConfig() + config, "info/exclude": r.exclude, "HEAD": head}
	if !v.submodule {
		contents["HEAD"], contents[workRef] = "ref: "+workRef+"\n", head
	}
	return git, writeFiles(gitDir, contents)
}

func (r *Repo) checkoutConfig() string {
	return strings.Replace(r.config, "bare = true", "bare = false", 1)
}

// fillGitDir makes a git directory with a view's objects, tags and branches.
func (r *Repo) fillGitDir(ctx context.Context, gitDir string, v View) error {
	base := v.Start
	if v.submodule {
		base = v.Commit // a submodule may have moved to any commit
	}
	if v.Hidden != nil {
		if err := r.initGitDir(gitDir, []string{base}); err != nil {
			return err
		}
		return r.packInto(ctx, gitDir, v.Commit)
	}
	history, err := r.historyOf(ctx, base, v.Branch)
	if err != nil {
		return err
	}
	if err := os.CopyFS(gitDir, os.DirFS(history)); err != nil || v.Commit == base {
		return err
	}
	return r.packInto(ctx, gitDir, v.Commit, "^"+base)
}

// initGitDir makes an empty git directory, whose history is to end at the shallow commits.
func (r *Repo) initGitDir(gitDir string, shallow []string) error {
	contents := map[string]string{"config": r.checkoutConfig(), "HEAD": "ref: " + workRef + "\n"}
	if len(shallow) > 0 {
		contents["shallow"] = lines(shallow)
	}
	return errors.Join(writeFiles(gitDir, contents),
		os.MkdirAll(filepath.Join(gitDir, "objects", "pack"), 0o755), os.MkdirAll(filepath.Join(gitDir, "refs", "heads"), 0o755))
}

// packInto copies the objects that revisions lead to into a git directory.
func (r *Repo) packInto(ctx context.Context, gitDir string, revisions ...string) error {
	git := plainRunner().with("GIT_DIR="+gitDir, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(r.objects)).configured(noSync)
	args := []string{"pack-objects", "--quiet", "--revs", "--window=0", "--compression=1", "--delta-base-offset"}
	if clone, ok := r.source.(*Clone); ok && clone.promisor != "" {
		args = append(args, "--missing=allow-any")
	}
	_, err := git.feed(ctx, lines(revisions), append(args, filepath.Join(gitDir, "objects", "pack", "pack"))...)
	return err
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
