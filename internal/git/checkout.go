package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// workBranch is the branch that a checkout is on.
const (
	workBranch = "looptick"
	workRef    = "refs/heads/" + workBranch
)

// Checkout puts a commit's files in the new folder dir, with a git directory of
// their own. The commit is base, or a child of base, where history ends.
func (r *Repo) Checkout(ctx context.Context, dir, base, commit string) error {
	return r.attach(ctx, dir, base, commit, "-u")
}

// Switch moves a copy of a checkout from one commit to another. It rewrites only
// the paths that differ, and so keeps what setup made.
func (r *Repo) Switch(ctx context.Context, dir, base, from, to string) error {
	changes, err := r.Diff(ctx, from, to)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var written strings.Builder
	for _, c := range changes {
		if c.New.Exists() {
			written.WriteString(c.Path + "\x00")
			continue
		}
		if err := root.Remove(c.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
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
	if err := r.attach(ctx, dir, base, to); err != nil {
		return err
	}
	_, err = r.inCheckout(dir).feed(ctx, written.String(), "checkout-index", "--force", "-z", "--stdin")
	return err
}

// attach gives dir a new git directory that holds commit and base, and nothing
// that leads back to us.
func (r *Repo) attach(ctx context.Context, dir, base, commit string, readTreeFlags ...string) error {
	gitDir := filepath.Join(dir, ".git")
	pack := filepath.Join(gitDir, "objects", "pack", "pack")
	err := errors.Join(os.MkdirAll(filepath.Dir(pack), 0o755), writeFiles(gitDir, r.gitFiles(base, commit)))
	if err != nil {
		return err
	}
	git := r.inCheckout(dir)
	lender := git.with("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(r.objects))
	if _, err := lender.feed(ctx, commit+"\n", "pack-objects", "--quiet", "--revs", "--window=0", "--compression=1", pack); err != nil {
		return err
	}
	_, err = git.run(ctx, append(append([]string{"read-tree", "--reset"}, readTreeFlags...), commit)...)
	return err
}

// gitFiles are those of a checkout's git directory, but for its objects and its index.
func (r *Repo) gitFiles(base, commit string) map[string]string {
	return map[string]string{
		"config": strings.Replace(r.config, "bare = true", "bare = false", 1), "info/attributes": verbatim,
		"HEAD": "ref: " + workRef + "\n", workRef: commit + "\n", "shallow": base + "\n",
	}
}

// inCheckout is safe only while no command has run since attach.
func (r *Repo) inCheckout(dir string) runner {
	git := r.plain.with("GIT_DIR="+filepath.Join(dir, ".git"), "GIT_WORK_TREE="+dir)
	git.dir, git.flags = dir, slices.Concat(git.flags, throwAway)
	return git
}

// Snapshot returns the tree of the files in dir, which began as tree: all but
// new files that git ignores, and those that it cannot store. The folder's own git
// directory plays no part, so it does not matter what was committed or configured there.
func (r *Repo) Snapshot(ctx context.Context, dir, tree string) (string, error) {
	return r.snapshot(ctx, dir, readTree(ctx, tree))
}

func (r *Repo) snapshot(ctx context.Context, dir string, fill indexFiller) (string, error) {
	return r.editIndex(ctx, fill, func(git runner) error {
		git = git.with("GIT_WORK_TREE=" + dir)
		git.dir = dir
		staged, err := git.run(ctx, "ls-files", "-z", "--stage")
		if err != nil {
			return err
		}
		paths, replaced := ".\x00", ""
		for _, line := range fields(staged) {
			if _, path, _ := strings.Cut(line, "\t"); strings.HasPrefix(line, ModeSubmodule) {
				// Git would enter a submodule and obey the configuration that it finds there.
				paths += ":(exclude,literal)" + path + "\x00"
			} else if info, err := os.Lstat(filepath.Join(dir, path)); err == nil && info.Mode().Type()&^fs.ModeSymlink != 0 {
				replaced += path + "\x00"
			}
		}
		// In a file's place, git would stop at a pipe and take a repository for a submodule.
		if replaced != "" {
			if _, err := git.feed(ctx, replaced, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
				return err
			}
		}
		if err := flatten(ctx, git); err != nil {
			return err
		}
		_, err = git.feed(ctx, paths, "add", "--all", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
		// Exit 1 means that a file was left out. The checks will tell whether it mattered.
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
			return nil
		}
		return err
	})
}

// flatten turns new repositories inside the work tree into plain folders, whose
// files git would otherwise leave out.
func flatten(ctx context.Context, git runner) error {
	for found := true; found; {
		out, err := git.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		found = false
		for _, path := range fields(out) {
			if strings.HasSuffix(path, "/") {
				found = true
				if err := os.RemoveAll(filepath.Join(git.dir, path, ".git")); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
