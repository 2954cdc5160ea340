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

// cloneSettings are the parts of a clone's configuration that bear on checkouts.
type cloneSettings struct {
	excludesFile string
	lfsStorage   string
	promisor     string // the remote that has what a partial clone lacks
	// shared and lfsFilters are "KEY=VALUE": who may write the clone's objects, and which LFS files it wants.
	shared, lfsFilters []string
	skipped            []string // the submodules that the person has set to `update = none`
}

const cloneKeys = `^(core\.(excludesfile|sharedrepository)|lfs\.(storage|fetch(in|ex)clude)|extensions\.partialclone|remote\..*\.(promisor|url)|submodule\..*\.update)$`

func (c *Clone) readSettings(ctx context.Context) {
	home, _ := os.UserHomeDir()
	c.excludesFile = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	c.lfsStorage = filepath.Join(c.GitDir, "lfs")
	// Git fails if none of them is set.
	out, _ := c.run(ctx, "config", "--null", "--type=path", "--get-regexp", cloneKeys)
	for _, setting := range fields(out) {
		switch key, value, _ := strings.Cut(setting, "\n"); {
		case key == "core.excludesfile":
			c.excludesFile = pathFrom(c.Top, value)
		case key == "lfs.storage":
			c.lfsStorage = pathFrom(c.GitDir, value)
		case key == "extensions.partialclone":
			c.promisor = value
		case key == "core.sharedrepository":
			c.shared = []string{key + "=" + value}
		case strings.HasPrefix(key, "lfs."):
			c.lfsFilters = append(c.lfsFilters, key+"="+value)
		case strings.HasSuffix(key, ".promisor") && value == "true":
			c.promisor = subsection(key)
		case strings.HasSuffix(key, ".url") && (c.remote == "" || subsection(key) == "origin"):
			c.remote = subsection(key)
		case strings.HasSuffix(key, ".update") && value == "none":
			c.skipped = append(c.skipped, subsection(key))
		}
	}
	c.remote = cmp.Or(c.remote, "origin")
}

// subsection returns the NAME of a key such as remote.NAME.url.
func subsection(key string) string {
	_, rest, _ := strings.Cut(key, ".")
	return strings.TrimSuffix(rest, filepath.Ext(rest))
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

// history returns the tags, and the branches that are current, pushed, merged into commit or the likely base. Other
// branches and stashes are private, so the agent does not get them.
func (c *Clone) history(ctx context.Context, commit, branch string) ([]ref, error) {
	current, _ := c.run(ctx, "branch", "--show-current")
	branch = cmp.Or(branch, c.DefaultBranch(ctx))
	refs, err := c.refs(ctx, "refs/tags", "refs/remotes", "refs/heads")
	given := map[string]bool{branch: true, current: true, "main": true, "master": true}
	merged, _ := c.run(ctx, "for-each-ref", "--merged="+commit, "--format=%(refname:lstrip=2)", "refs/heads")
	for name := range strings.SplitSeq(merged, "\n") {
		given[name] = true
	}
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
	// A partial clone fetches only the blobs of recent commits. Most checks need none, so a failed fetch is ignored.
	err = c.fetchMissing(ctx, fmt.Sprint("--max-count=", firstDepth), commit)
	for _, r := range refs {
		if err == nil && (r.name == BranchRef(branch) || r.name == remoteBranches+branch) {
			common, _ := c.run(ctx, "merge-base", commit, r.sha)
			err = c.fetchMissing(ctx, "--no-walk", r.sha, cmp.Or(common, r.sha))
		}
	}
	return refs, ctx.Err()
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
