package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Author and email are on every commit that looptick makes.
const (
	author = "looptick"
	email  = "looptick@looptick.invalid"
)

// verbatim turns off every conversion that a repository's attributes can ask
// for, so that the checks see the commit's own bytes and no filter runs.
const verbatim = "* -text -filter -ident -working-tree-encoding\n"

// A Repo is a bare repository that only the runtime can reach.
type Repo struct {
	runner
	plain   runner // bound to no repository
	objects string
	format  string
	reader  reader
}

// plainRunner runs git with nothing of the machine's or the person's configuration.
func plainRunner() runner {
	return runner{
		env: append(inherited("PATH", "TMPDIR"), "LC_ALL=C",
			"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
			"GIT_AUTHOR_NAME="+author, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME="+author, "GIT_COMMITTER_EMAIL="+email),
		flags: []string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.bigFileThreshold=16m"},
	}
}

// NewRepo makes a repository in the new folder dir. Given a clone, it reads and
// writes that clone's objects, so that nothing has to be copied.
func NewRepo(ctx context.Context, dir string, clone *Clone) (*Repo, error) {
	r := &Repo{objects: filepath.Join(dir, "objects"), format: "sha1", plain: plainRunner()}
	if clone != nil {
		r.objects, r.format = clone.objects, clone.format
	}
	if err := r.initialize(ctx, dir, "--bare", dir); err != nil {
		return nil, err
	}
	r.runner = r.plain.with("GIT_DIR="+dir, "GIT_OBJECT_DIRECTORY="+r.objects)
	r.dir = dir
	if clone == nil {
		return r, nil
	}
	shallow, err := os.ReadFile(filepath.Join(clone.GitDir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return nil, err
	}
	return r, os.WriteFile(filepath.Join(dir, "shallow"), shallow, 0o644)
}

func (r *Repo) initialize(ctx context.Context, gitDir string, args ...string) error {
	args = append([]string{"init", "--quiet", "--template=", "--initial-branch=" + workBranch, "--object-format=" + r.format}, args...)
	if _, err := r.plain.run(ctx, args...); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(gitDir, "info"), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(gitDir, "info", "attributes"), []byte(verbatim), 0o644)
}

// Close ends the process that reads objects.
func (r *Repo) Close() error { return r.reader.close() }

// withIndex calls use with a runner whose scratch index holds tree.
func (r *Repo) withIndex(ctx context.Context, tree string, use func(runner) error) error {
	dir, err := os.MkdirTemp(r.dir, "index")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	git := r.with("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if _, err := git.run(ctx, "read-tree", tree); err != nil {
		return err
	}
	return use(git)
}

// editTree returns tree as edit leaves it in a scratch index.
func (r *Repo) editTree(ctx context.Context, tree string, edit func(runner) error) (edited string, err error) {
	err = r.withIndex(ctx, tree, func(git runner) error {
		if err := edit(git); err != nil {
			return err
		}
		edited, err = git.run(ctx, "write-tree")
		return err
	})
	return edited, err
}
