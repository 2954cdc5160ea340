package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// attach creates dir's git directory, without an index. The returned runner reads that directory's config, so it is
// unsafe once an untrusted command has run in dir.
func (r *Repo) attach(ctx context.Context, dir string, v View, files map[string]Entry) (git runner, err error) {
	gitDir := filepath.Join(dir, ".git")
	if err := r.fillGitDir(ctx, gitDir, v); err != nil {
		return git, err
	}
	git = plainRunner().with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir).configured(noSync)
	git.dir = dir
	// The index is to stay valid when the files are copied, or given to another user.
	config := "[core]\n\tcheckStat = minimal\n\ttrustctime = false\n[submodule]\n\tactive = .\n"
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
	pack := []string{"pack-objects", "--quiet", "--window=0", "--compression=1", "--delta-base-offset", filepath.Join(gitDir, "objects", "pack", "pack")}
	if r.person.promisor == "" {
		_, err := git.feed(ctx, lines(revisions), append(pack, "--revs")...)
		return err
	}
	// Only rev-list can pass over the trees that a partial clone lacks.
	var objects bytes.Buffer
	if err := git.stream(ctx, strings.NewReader(lines(revisions)), &objects, "rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin"); err != nil {
		return err
	}
	return git.stream(ctx, &objects, io.Discard, pack...)
}
