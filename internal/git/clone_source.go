package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file makes a person's clone the source of checkouts.

// cloneSettings are the parts of a clone's configuration that bear on checkouts.
type cloneSettings struct {
	excludesFile string
	lfsStorage   string
	promisor     string // the remote that has what a partial clone lacks
}

func (c *Clone) readSettings(ctx context.Context) {
	home, _ := os.UserHomeDir()
	c.excludesFile = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	c.lfsStorage = filepath.Join(c.GitDir, "lfs")
	// Git fails if none of them is set.
	out, _ := c.run(ctx, "config", "--null", "--type=path", "--get-regexp", `^(core\.excludesfile|lfs\.storage|extensions\.partialclone|remote\..*\.promisor)$`)
	for _, setting := range fields(out) {
		switch key, value, _ := strings.Cut(setting, "\n"); {
		case key == "core.excludesfile":
			c.excludesFile = pathFrom(c.Top, value)
		case key == "lfs.storage":
			c.lfsStorage = pathFrom(c.GitDir, value)
		case key == "extensions.partialclone":
			c.promisor = value
		case value == "true":
			c.promisor = strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".promisor")
		}
	}
}

func pathFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// excludes returns the person's own ignore rules as one file, in which later rules win as they do for git.
func (c *Clone) excludes() (rules string) {
	for _, file := range []string{c.excludesFile, filepath.Join(c.GitDir, "info", "exclude")} {
		text, _ := os.ReadFile(file) // git passes over one that it cannot read, too
		rules += strings.TrimPrefix(string(text), "\ufeff") + "\n"
	}
	return rules
}

// Fetch gets the files of a commit that a partial clone lacks.
func (c *Clone) Fetch(ctx context.Context, commit string) error {
	return c.fetchMissing(ctx, "--no-walk", commit)
}

// fetchMissing gets the objects that a partial clone lacks, of those that rev-list finds with args.
func (c *Clone) fetchMissing(ctx context.Context, args ...string) error {
	if c.promisor == "" {
		return nil
	}
	// A clone may lack trees too, whose blobs show only in the second round.
	for range 2 {
		out, err := c.run(ctx, append([]string{"rev-list", "--objects", "--quiet", "--missing=print"}, args...)...)
		if out == "" || err != nil {
			return err
		}
		fetch := slices.Concat(fetchCommand, []string{"--no-tags", withoutBlobs, c.promisor})
		if _, err := c.prompting().configured(noNegotiation).online(ctx, strings.ReplaceAll(out, "?", "")+"\n", fetch...); err != nil {
			return fmt.Errorf("this is a partial clone, and the files that it lacks cannot be fetched from %s: %w", c.promisor, err)
		}
	}
	return nil
}

// history gives the tags and the branches that are public, the base branch, and the one that
// the person is on. Their other branches and their stashes are none of the agent's business.
func (c *Clone) history(ctx context.Context, commit, branch string) ([]ref, error) {
	current, _ := c.run(ctx, "branch", "--show-current")
	branch = cmp.Or(branch, c.DefaultBranch(ctx))
	refs, err := c.refs(ctx, "refs/tags", "refs/remotes", "refs/heads")
	given := map[string]bool{branch: true, current: true}
	for _, r := range refs {
		if rest, ok := strings.CutPrefix(r.name, "refs/remotes/"); ok {
			_, name, _ := strings.Cut(rest, "/")
			given[name] = true
		}
	}
	refs = slices.DeleteFunc(refs, func(r ref) bool {
		name, local := strings.CutPrefix(r.name, BranchRef(""))
		return local && !given[name]
	})
	if c.promisor == "" || err != nil {
		return refs, err
	}
	// The person chose not to have every old file, so only those of recent commits are fetched.
	err = c.fetchMissing(ctx, fmt.Sprint("--max-count=", firstDepth), commit)
	for _, r := range refs {
		if err == nil && (r.name == BranchRef(branch) || r.name == remoteBranches+branch) {
			common, _ := c.run(ctx, "merge-base", commit, r.sha)
			err = c.fetchMissing(ctx, "--no-walk", r.sha, cmp.Or(common, r.sha))
		}
	}
	return refs, err
}

func (c *Clone) runLFS(ctx context.Context, _ []string, command string, args ...string) error {
	_, err := c.prompting().online(ctx, "", append([]string{"lfs", command, c.remote}, args...)...)
	return err
}

func (c *Clone) submoduleClone(ctx context.Context, m submodule) *Clone {
	// A linked working tree often has no submodules of its own, while the main one has.
	for _, gitDir := range []string{filepath.Join(c.Top, m.path, ".git"), filepath.Join(c.GitDir, "modules", m.name)} {
		git := userRunner().with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+filepath.Join(c.Top, m.path))
		git.dir = c.Top
		if sub, err := openClone(ctx, git); err == nil {
			return sub
		}
	}
	return nil
}

func (c *Clone) submoduleRemote(ctx context.Context, m submodule, repo *Repo) {
	git := userRunner()
	git.prompts = true
	repo.connectSubmodule(git, resolveAddress(cmp.Or(c.RemoteURL(ctx, c.remote), c.Top), m.url), login{})
}
