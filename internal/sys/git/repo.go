package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Author and email are on the commits that looptick makes for its own use.
const (
	author = "looptick"
	email  = "looptick@looptick.invalid"
)

// A Repo is a bare repository that only looptick can reach.
type Repo struct {
	runner
	objects string
	lfs     string // the folder of git-lfs's objects
	format  string
	config  string // as `git init` wrote it after probing the file system
	exclude string // the person's own ignore rules
	person  cloneSettings
	source  source // nil in a repository that fetches nothing

	reader     reader
	histories  map[string]string // git directories for checkouts, by the commit that they were made for
	submodules map[string]*Repo  // by the folder or the address that they come from
}

// A source is where a Repo gets what a checkout needs: a Clone or a Remote.
type source interface {
	// Fetch makes a commit and its files available.
	Fetch(ctx context.Context, commit string) error
	// history makes the commit's history available, and returns the tags and branches
	// that go with it. branch is the base branch, or "" for the default one.
	history(ctx context.Context, commit, branch string) ([]ref, error)
	// runLFS runs `git lfs COMMAND REMOTE ARGS...`, with settings from a .lfsconfig.
	runLFS(ctx context.Context, settings []string, command string, args ...string) error
	// submoduleClone returns the person's own clone of a submodule, or nil.
	submoduleClone(ctx context.Context, m submodule) *Clone
	// submoduleRemote makes a submodule's address the source of repo.
	submoduleRemote(ctx context.Context, m submodule, repo *Repo)
}

// quiet disables hooks and background maintenance.
var quiet = []string{"core.hooksPath=" + os.DevNull, "gc.auto=0", "maintenance.auto=false"}

const noSync = "core.fsync=none"

// plainRunner runs git with nothing of the machine's or the person's configuration.
func plainRunner() runner {
	return runner{
		env: append(inherited("TMPDIR"), "LC_ALL=C", "TZ=UTC",
			"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_DEFAULT_REF_FORMAT=files",
			"GIT_AUTHOR_NAME="+author, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME="+author, "GIT_COMMITTER_EMAIL="+email),
	}.configured(slices.Concat(quiet, []string{"core.bigFileThreshold=16m"})...)
}

// NewRepo makes a repository in the new folder dir. Given a clone, it reads and
// writes that clone's objects, so that nothing has to be copied.
func NewRepo(ctx context.Context, dir string, clone *Clone) (*Repo, error) {
	if clone == nil {
		return newRepo(ctx, dir, "sha1")
	}
	r, err := newRepo(ctx, dir, clone.format)
	if err != nil {
		return nil, err
	}
	r.source, r.objects, r.lfs, r.exclude = clone, clone.objects, clone.lfsStorage, clone.excludes()
	r.person, r.runner = clone.cloneSettings, r.in(plainRunner()).configured(clone.shared...)
	shallow, err := os.ReadFile(filepath.Join(clone.GitDir, "shallow"))
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "shallow"), shallow, 0o644)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return r, errors.Join(err, writeFiles(dir, map[string]string{"info/exclude": r.exclude}))
}

// newRepo makes a repository that has its own objects, and ends with the process.
func newRepo(ctx context.Context, dir, format string) (*Repo, error) {
	r := &Repo{
		objects: filepath.Join(dir, "objects"), lfs: filepath.Join(dir, "lfs"), format: format,
		histories: map[string]string{}, submodules: map[string]*Repo{},
	}
	// HEAD stays unborn. Index relies on that, and git-lfs then finds no .lfsconfig by itself.
	if _, err := plainRunner().run(ctx, "init", "--quiet", "--template=", "--initial-branch=unborn", "--object-format="+format, "--bare", dir); err != nil {
		return nil, err
	}
	config, err := os.ReadFile(filepath.Join(dir, "config"))
	r.dir, r.config = dir, string(config)
	r.runner = r.in(plainRunner()).configured(noSync)
	return r, err
}

func (r *Repo) in(git runner) runner {
	git.dir = r.dir
	return git.with("GIT_DIR="+r.dir, "GIT_OBJECT_DIRECTORY="+r.objects)
}

func writeFiles(dir string, files map[string]string) (err error) {
	for path, text := range files {
		path = filepath.Join(dir, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return err
}

// Close ends the processes that read objects.
func (r *Repo) Close() error {
	err := r.reader.close()
	for _, sub := range r.submodules {
		err = errors.Join(err, sub.Close())
	}
	return err
}
