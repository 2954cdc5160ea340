package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Clone is a person's own repository. Only its objects and refs are written:
// never its working tree, index or configuration, and none of its hooks run.
type Clone struct {
	runner
	Top     string // of the working tree
	GitDir  string // the one that all its working trees share
	objects string
	format  string
	remote  string // the one that LFS files and relative submodule addresses are looked for at
	cloneSettings
}

// ErrNoRepository is the error of FindClone outside a repository.
var ErrNoRepository = errors.New("this folder is not in a git repository; change to one, or run `git init` and commit")

// FindClone returns the repository that holds dir.
func FindClone(ctx context.Context, dir string) (*Clone, error) {
	c, err := openClone(ctx, runner{dir: dir, env: append(os.Environ(), "LC_ALL=C")}.configured(quiet...))
	if failed, ok := errors.AsType[*Error](err); ok && strings.Contains(failed.Stderr, "not a git repository") {
		return nil, ErrNoRepository
	}
	return c, err
}

func openClone(ctx context.Context, git runner) (*Clone, error) {
	c := &Clone{runner: git.with("GIT_OPTIONAL_LOCKS=0")}
	out, err := c.run(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-common-dir", "--git-path", "objects", "--show-object-format")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 {
		return nil, errors.New("this git is too old; install 2.32 or later")
	}
	c.Top, c.GitDir, c.objects, c.format = lines[0], lines[1], lines[2], lines[3]
	c.readSettings(ctx)
	return c, nil
}

func (c *Clone) prompting() runner {
	git := c.runner
	git.prompts = true
	return git
}

// Head returns the commit that is checked out.
func (c *Clone) Head(ctx context.Context) (string, error) {
	sha, err := c.run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	if failed, ok := errors.AsType[*Error](err); ok && failed.Stderr == "" {
		return "", errors.New("this repository has no commit to start from; commit your files first")
	}
	return sha, err
}

// HasAncestor reports whether commit is HEAD or one of its ancestors.
func (c *Clone) HasAncestor(ctx context.Context, commit string) bool {
	_, err := c.run(ctx, "merge-base", "--is-ancestor", commit, "HEAD")
	return err == nil
}

// Dirty reports whether the working tree has changes outside the folder except.
func (c *Clone) Dirty(ctx context.Context, except string) (bool, error) {
	out, err := c.run(ctx, "status", "--porcelain", "--", ":/", ":(top,exclude)"+except)
	return out != "", err
}

// CheckedOut reports whether any working tree is on the branch.
func (c *Clone) CheckedOut(ctx context.Context, branch string) (bool, error) {
	out, err := c.run(ctx, "worktree", "list", "--porcelain")
	return slices.Contains(strings.Split(out, "\n"), "branch "+BranchRef(branch)), err
}

// CopiesOf returns the matching files in all working trees and submodules, and the submodule git directories that hold
// them.
func (c *Clone) CopiesOf(ctx context.Context, match func(path string) bool) (places []string, err error) {
	list, err := c.run(ctx, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(list, "\n") {
		top, ok := strings.CutPrefix(line, "worktree ")
		if !ok {
			continue
		}
		git := userRunner()
		git.dir = top
		// A working tree that is gone has no files.
		files, _ := git.run(ctx, "ls-files", "-z", "--recurse-submodules")
		for _, file := range slices.DeleteFunc(fields(files), func(file string) bool { return !match(file) }) {
			places = append(places, filepath.Join(top, file))
			for dir := filepath.Dir(file); dir != "."; dir = filepath.Dir(dir) {
				if info, err := os.Lstat(filepath.Join(top, dir, ".git")); err == nil && info.IsDir() {
					places = append(places, filepath.Join(top, dir, ".git"))
				}
			}
		}
	}
	return places, err
}

// Remotes lists the names of the clone's remotes.
func (c *Clone) Remotes(ctx context.Context) ([]string, error) {
	out, err := c.run(ctx, "remote")
	return strings.Fields(out), err
}

// RemoteURL returns a remote's address as it is configured, or "".
func (c *Clone) RemoteURL(ctx context.Context, name string) string {
	url, _ := c.run(ctx, "config", "remote."+name+".url")
	return url
}

// BaseBranch returns the tip of the likely default branch, or HEAD if there is none.
func (c *Clone) BaseBranch(ctx context.Context) (sha string) {
	for _, ref := range []string{"refs/remotes/origin/HEAD", BranchRef("main"), BranchRef("master"), "HEAD"} {
		if sha, _ = c.run(ctx, "rev-parse", "--quiet", "--verify", ref+"^{commit}"); sha != "" {
			break
		}
	}
	return sha
}

// User returns the person's name, if git has one.
func (c *Clone) User(ctx context.Context) string {
	name, _ := c.run(ctx, "config", "user.name")
	return name
}

// Tip returns the commit that a ref points at, or "".
func (c *Clone) Tip(ctx context.Context, ref string) (string, error) {
	out, err := c.run(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)", ref)
	return tipIn(out, ref), err
}

// Branches lists the clone's own branches.
func (c *Clone) Branches(ctx context.Context) (Branches, error) {
	out, err := c.run(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)", BranchRef(""))
	return branchesIn(out), err
}

// Track records where a remote has a branch, as `git fetch` would.
func (c *Clone) Track(ctx context.Context, remote, branch, sha string) error {
	return c.Update(ctx, []RefUpdate{{Ref: "refs/remotes/" + remote + "/" + branch, New: sha, Force: true}})
}

// Update moves all the refs, or none.
func (c *Clone) Update(ctx context.Context, updates []RefUpdate) error {
	none := strings.Repeat("0", 40)
	if c.format == "sha256" {
		none = strings.Repeat("0", 64)
	}
	orNone := func(sha string) string { return sha + none[len(sha):] }
	script := "start\n"
	for _, u := range updates {
		script += fmt.Sprintf("update %s %s", u.Ref, orNone(u.New))
		if !u.Force {
			script += " " + orNone(u.Old)
		}
		script += "\n"
	}
	_, err := c.feed(ctx, script+"commit\n", "update-ref", "-m", author, "--stdin")
	if failed, ok := errors.AsType[*Error](err); ok && strings.Contains(failed.Stderr, "cannot lock ref") {
		return &RefusedError{failed.Stderr}
	}
	return err
}
