package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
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
