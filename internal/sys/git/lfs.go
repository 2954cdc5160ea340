package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/programs"
)

// lfsFilter is the only filter that our git runs. Any other that a repository's
// attributes name has no command here, so git leaves its files as they are.
var lfsFilter = []string{"filter.lfs.process=" + programs.LFS.Quoted() + " filter-process", "filter.lfs.required=true"}

// lfsKeys are the settings of a .lfsconfig that say what to fetch, and where.
var lfsKeys = []string{"lfs.url", "lfs.pushurl", "lfs.fetchinclude", "lfs.fetchexclude"}

// lfsSettings returns the settings in a commit's .lfsconfig, followed by the person's fetch filters.
func (r *Repo) lfsSettings(ctx context.Context, commit string) (settings []string) {
	// Git fails if there is no such file, and git-lfs passes over a broken one.
	out, _ := r.run(ctx, "config", "--null", "--list", "--no-includes", "--blob="+commit+":.lfsconfig")
	for _, setting := range fields(out) {
		if key, value, _ := strings.Cut(setting, "\n"); slices.Contains(lfsKeys, key) {
			settings = append(settings, key+"="+value)
		}
	}
	return append(settings, r.person.lfsFilters...)
}

// withLFS makes git convert LFS files from our own store. The settings outrank a
// checkout's .lfsconfig, so that an attempt can neither name a server nor withhold a file.
func (r *Repo) withLFS(git runner, settings ...string) runner {
	return git.configured(slices.Concat(lfsFilter,
		[]string{"lfs.storage=" + r.lfs, "lfs.fetchinclude=", "lfs.fetchexclude=", "lfs.skipdownloaderrors=false"},
		settings, []string{"lfs.url=file://" + os.DevNull})...)
}

// usesLFS reports whether any attributes file among a commit's files names the filter.
func (r *Repo) usesLFS(files map[string]Entry) (bool, error) {
	for file, e := range files {
		if path.Base(file) != ".gitattributes" || !e.IsBlob() {
			continue
		}
		if text, err := r.ReadBlob(e.SHA, maxAttributes); lfsAttribute.Match(text) || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// maxAttributes is the size past which git ignores an attributes file.
const maxAttributes = 100 << 20

var (
	lfsAttribute = lazyregexp.MustCompile(`(?m)^[ \t]*[^#\s].*\sfilter=lfs\b`)
	lfsPointer   = lazyregexp.MustCompile(`\Aversion https://git-lfs\.github\.com/spec/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize \d+\n\z`)
)

// maxPointer is the size of the largest LFS pointer.
const maxPointer = 1024

func lfsObject(oid string) string { return filepath.Join("objects", oid[:2], oid[2:4], oid) }

// fetchLFS gets the LFS objects of a view that our store lacks, and returns the ids of all.
func (r *Repo) fetchLFS(ctx context.Context, v View, settings []string) (oids []string, err error) {
	if programs.LFS.Path == "" {
		return nil, fmt.Errorf("it keeps files in Git LFS, and the program git-lfs is %w; install it", ErrIncomplete)
	}
	out, err := r.withLFS(r.runner, settings...).run(ctx, "lfs", "ls-files", "--long", v.Commit)
	if err != nil {
		return nil, err
	}
	complete := true
	for line := range strings.Lines(out) {
		if oid, _, _ := strings.Cut(line, " "); len(oid) == 64 {
			oids, complete = append(oids, oid), complete && r.hasLFS(oid)
		}
	}
	if !complete {
		if err := r.source.runLFS(ctx, settings, "fetch", v.Commit); err != nil {
			return nil, fmt.Errorf("the LFS files of %.12s cannot be fetched; push them with `git lfs push --all`\n%w", v.Commit, err)
		}
	}
	return oids, nil
}

func (r *Repo) hasLFS(oid string) bool {
	_, err := os.Stat(filepath.Join(r.lfs, lfsObject(oid)))
	return err == nil
}

// copyLFS copies LFS objects into a checkout. git-lfs would hard-link them, which would let a command change ours.
func (r *Repo) copyLFS(gitDir string, oids []string) error {
	for _, oid := range oids {
		from, err := os.Open(filepath.Join(r.lfs, lfsObject(oid)))
		if errors.Is(err, fs.ErrNotExist) {
			continue // lfs.fetchexclude leaves it out
		} else if err != nil {
			return err
		}
		if err := errors.Join(copyTo(filepath.Join(gitDir, "lfs", lfsObject(oid)), from), from.Close()); err != nil {
			return err
		}
	}
	return nil
}

func copyTo(file string, from io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	to, err := os.Create(file)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// lfsID returns the id of the LFS object in our store that a blob points to, or "".
func (r *Repo) lfsID(blob string) (oid string, err error) {
	if _, err := os.Stat(filepath.Join(r.lfs, "objects")); err != nil {
		return "", nil //nolint:nilerr // with no store there is no such object
	}
	text, err := r.ReadBlob(blob, maxPointer)
	if m := lfsPointer.FindStringSubmatch(string(text)); m != nil && r.hasLFS(m[1]) {
		return m[1], err
	}
	return "", err
}

// OpenContent is Open for a blob, but gives the LFS object in place of a pointer to one that is here.
func (r *Repo) OpenContent(blob string, use func(Object) error) error {
	oid, err := r.lfsID(blob)
	if err != nil {
		return err
	} else if oid == "" {
		return r.Open(blob, use)
	}
	f, err := os.Open(filepath.Join(r.lfs, lfsObject(oid)))
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return use(Object{oid, "blob", info.Size(), f})
}

// ReadLFS returns the LFS object that a blob points to, or nil if there is none here.
func (r *Repo) ReadLFS(blob string) ([]byte, error) {
	oid, err := r.lfsID(blob)
	if oid == "" || err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(r.lfs, lfsObject(oid)))
}

// WriteLFS stores an LFS object.
func (r *Repo) WriteLFS(ctx context.Context, content []byte) error {
	return r.withLFS(r.runner).stream(ctx, bytes.NewReader(content), io.Discard, "lfs", "clean")
}

// PushLFS uploads the LFS objects that commit adds to base, which have to be on the
// server before a ref leads to them. The address is the one that base gives.
func (r *Repo) PushLFS(ctx context.Context, base, commit string) error {
	if _, err := os.Stat(filepath.Join(r.lfs, "objects")); err != nil {
		return nil //nolint:nilerr // with no store there is nothing to upload
	}
	changes, err := r.Diff(ctx, base, commit)
	var oids []string
	for _, c := range changes {
		var oid string
		if err == nil && c.New.IsBlob() {
			oid, err = r.lfsID(c.New.SHA)
		}
		if oid != "" {
			oids = append(oids, oid)
		}
	}
	// The ids are batched to stay under the limit on a process's arguments.
	for batch := range slices.Chunk(oids, 1000) {
		if err == nil {
			err = r.source.runLFS(ctx, r.lfsSettings(ctx, base), "push", append([]string{"--object-id"}, batch...)...)
		}
	}
	return err
}

func (r *Remote) runLFS(ctx context.Context, settings []string, command string, args ...string) error {
	as := r.login.fetching
	if command == "push" {
		as = r.login.pushing
	}
	git := r.configured(append(slices.Clip(settings), "lfs.locksverify=false")...)
	_, err := r.login.call(ctx, as, git, "", append([]string{"lfs", command, r.name}, args...)...)
	return err
}
