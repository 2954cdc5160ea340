package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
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
	config  string // as `git init` wrote it, having tried what the file system can do

	reader    reader
	folders   memo[folder] // each read of the state branch passes through the same few
	trees     memo[string] // of commits
	written   memo[stored] // most of what a tick reads, it has just written
	lastPatch atomic.Pointer[patch]
}

// plainRunner runs git with nothing of the machine's or the person's configuration.
func plainRunner() runner {
	return runner{
		env: append(inherited("PATH", "TMPDIR"), "LC_ALL=C",
			"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_DEFAULT_REF_FORMAT=files",
			"GIT_AUTHOR_NAME="+author, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME="+author, "GIT_COMMITTER_EMAIL="+email),
		flags: []string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.bigFileThreshold=16m"},
	}
}

// throwAway spares git the wait for the disk, in a repository that ends with the process.
var throwAway = []string{"-c", "core.fsync=none"}

// NewRepo makes a repository in the new folder dir. Given a clone, it reads and
// writes that clone's objects, so that nothing has to be copied.
func NewRepo(ctx context.Context, dir string, clone *Clone) (*Repo, error) {
	r := &Repo{objects: filepath.Join(dir, "objects"), format: "sha1", plain: plainRunner()}
	if clone != nil {
		r.objects, r.format = clone.objects, clone.format
	}
	if _, err := r.plain.run(ctx, "init", "--quiet", "--template=", "--initial-branch="+workBranch, "--object-format="+r.format, "--bare", dir); err != nil {
		return nil, err
	}
	config, err := os.ReadFile(filepath.Join(dir, "config"))
	if err = errors.Join(err, writeFiles(dir, map[string]string{"info/attributes": verbatim})); err != nil {
		return nil, err
	}
	r.runner = r.plain.with("GIT_DIR="+dir, "GIT_OBJECT_DIRECTORY="+r.objects)
	r.dir, r.config = dir, string(config)
	if clone == nil {
		r.flags = slices.Concat(r.flags, throwAway)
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

// writeFiles writes files by their paths in dir, with the folders that they need.
func writeFiles(dir string, files map[string]string) (err error) {
	for path, text := range files {
		path = filepath.Join(dir, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return err
}

// cutHistory records that a commit's parents are not here.
func (r *Repo) cutHistory(commit string) error {
	f, err := os.OpenFile(filepath.Join(r.dir, "shallow"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(commit + "\n")
	return errors.Join(err, f.Close())
}

// Close ends the process that reads objects.
func (r *Repo) Close() error { return r.reader.close() }
