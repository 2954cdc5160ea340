package git

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// A Tree is the files of one commit, by path. One that a Remote opened fetches
// each file's content when it is first needed.
type Tree struct {
	repo   *Repo
	commit string
	top    Entry
	// fetchBlobs is nil where the repository has everything.
	fetchBlobs func(ids []string) error
	folders    sync.Map // of those read so far, by id
}

// Browse opens a commit that is already present. The commit "" has no files.
func (r *Repo) Browse(commit string) (t *Tree, err error) {
	t = &Tree{repo: r, commit: commit}
	if commit != "" {
		t.top.Mode = modeFolder
		t.top.SHA, err = r.TreeOf(commit)
	}
	return t, err
}

// folder returns what is in e, which is nothing unless it is a folder.
func (t *Tree) folder(e Entry) (folder, error) {
	if e.Mode != modeFolder {
		return folder{}, nil
	}
	if f, ok := t.folders.Load(e.SHA); ok {
		return f.(folder), nil
	}
	f, err := t.repo.readFolder(e.SHA)
	if err == nil {
		t.folders.Store(e.SHA, f)
	}
	return f, err
}

// Find returns what is at a path, which may be nothing.
func (t *Tree) Find(path string) (Entry, error) {
	e := t.top
	for name := range strings.SplitSeq(path, "/") {
		f, err := t.folder(e)
		if err != nil {
			return Entry{}, err
		}
		e = f.entries[name]
	}
	return e, nil
}

// ReadDir returns the names in a folder, and none if there is no such folder.
func (t *Tree) ReadDir(path string) ([]string, error) {
	e, err := t.Find(path)
	if err != nil {
		return nil, err
	}
	f, err := t.folder(e)
	return slices.Clone(f.names), err
}

// maxFile is far above any file that looptick writes to the state branch.
const maxFile = 32 << 20

// ReadFile returns a file's content. The error is fs.ErrNotExist if there is none.
func (t *Tree) ReadFile(path string) ([]byte, error) {
	e, err := t.Find(path)
	if err != nil {
		return nil, err
	} else if !e.Exists() {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	if err := t.Complete(path); err != nil {
		return nil, err
	}
	data, err := t.repo.ReadBlob(e.SHA, maxFile+1)
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is over the limit of %d MB", path, maxFile>>20)
	}
	return data, err
}

// Complete fetches the missing blobs under paths in one request.
func (t *Tree) Complete(paths ...string) error {
	if t.fetchBlobs == nil {
		return nil
	}
	var ids []string
	for _, path := range paths {
		e, err := t.Find(path)
		if err == nil {
			ids, err = t.appendMissing(ids, e)
		}
		if err != nil {
			return err
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return t.fetchBlobs(ids)
}

func (t *Tree) appendMissing(ids []string, e Entry) ([]string, error) {
	if e.Mode != modeFolder && e.IsBlob() && !t.repo.Has(e.SHA) {
		return append(ids, e.SHA), nil
	}
	f, err := t.folder(e)
	for _, inner := range f.entries {
		if err == nil {
			ids, err = t.appendMissing(ids, inner)
		}
	}
	return ids, err
}

// Write makes a commit that changes files in the tree's commit.
func (t *Tree) Write(ctx context.Context, message string, files []File) (string, error) {
	return t.repo.Write(ctx, t.commit, message, files)
}
