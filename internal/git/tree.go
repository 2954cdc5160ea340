package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
)

// A Tree is the files of one commit, by path. One that a Remote opened fetches
// each part as it is first read.
type Tree struct {
	repo   *Repo
	commit string
	top    Entry
	// supply fetches objects: trees alone, or with all that is in them. It is nil
	// where the repository has everything.
	supply func(whole bool, ids ...string) error
}

// Browse opens a commit that is at hand. With "" it has no files.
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
		return nil, nil
	}
	f, err := t.repo.readFolder(e.SHA)
	if t.supply == nil || !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	if err := t.supply(false, e.SHA); err != nil {
		return nil, err
	}
	return t.repo.readFolder(e.SHA)
}

// Find returns what is at a path, which may be nothing.
func (t *Tree) Find(path string) (Entry, error) {
	e := t.top
	for name := range strings.SplitSeq(path, "/") {
		f, err := t.folder(e)
		if err != nil {
			return Entry{}, err
		}
		e = f[name]
	}
	return e, nil
}

func (t *Tree) folderAt(path string) (folder, error) {
	e, err := t.Find(path)
	if err != nil {
		return nil, err
	}
	return t.folder(e)
}

// ReadDir returns the names in a folder, and none if there is no such folder.
func (t *Tree) ReadDir(path string) ([]string, error) {
	f, err := t.folderAt(path)
	return f.names(), err
}

// Count returns how many names ReadDir would.
func (t *Tree) Count(path string) (int, error) {
	f, err := t.folderAt(path)
	return len(f), err
}

// ReadFile returns a file's content. The error is fs.ErrNotExist if there is none.
func (t *Tree) ReadFile(path string) ([]byte, error) {
	e, err := t.Find(path)
	if err != nil {
		return nil, err
	} else if !e.Exists() {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	data, err := t.repo.ReadBlob(e.SHA, math.MaxInt64)
	if t.supply == nil || !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if err := t.supply(false, e.SHA); err != nil {
		return nil, err
	}
	return t.repo.ReadBlob(e.SHA, math.MaxInt64)
}

// Expect fetches in one request the files and the folders' listings that are about to be read.
func (t *Tree) Expect(paths ...string) error { return t.fetch(false, paths) }

// Complete fetches in one request all that is under some paths, so that it can be read by id too.
func (t *Tree) Complete(paths ...string) error { return t.fetch(true, paths) }

func (t *Tree) fetch(whole bool, paths []string) error {
	if t.supply == nil {
		return nil
	}
	var ids []string
	for _, path := range paths {
		e, err := t.Find(path)
		if err != nil {
			return err
		}
		ids = append(ids, t.repo.lacking(e, whole)...)
	}
	if len(ids) == 0 {
		return nil
	}
	return t.supply(whole, ids...)
}

// lacking returns the id of e if it is not here or, with deep, those of what is missing under it.
func (r *Repo) lacking(e Entry, deep bool) (ids []string) {
	if e.Mode != modeFolder {
		if e.IsBlob() && !r.Has(e.SHA) {
			return []string{e.SHA}
		}
		return nil
	}
	f, err := r.readFolder(e.SHA)
	if err != nil {
		return []string{e.SHA}
	}
	if deep {
		for _, inner := range f {
			ids = append(ids, r.lacking(inner, deep)...)
		}
	}
	return ids
}

// A File is one change that Write makes. It holds Data, or else the existing
// blob Blob; with neither, the file is deleted.
type File struct {
	Path string
	Data []byte
	Blob string
}

// Write makes a commit that changes files in the tree's commit.
func (t *Tree) Write(ctx context.Context, message string, files []File) (_ string, err error) {
	changes := make([]Change, len(files))
	for i, f := range files {
		if f.Data != nil {
			if f.Blob, err = t.repo.WriteBlob(ctx, f.Data); err != nil {
				return "", err
			}
		} else if f.Blob != "" && !t.repo.Has(f.Blob) {
			return "", fmt.Errorf("the blob %s, for %s: %w", f.Blob, f.Path, fs.ErrNotExist)
		}
		if changes[i].Path = f.Path; f.Blob != "" {
			changes[i].New = Entry{ModeFile, f.Blob}
		}
	}
	tree, err := t.edit(changes)
	if err != nil {
		return "", err
	}
	return t.repo.Commit(ctx, tree, t.commit, message)
}

// Write makes a commit that changes files in parent, which may be "".
func (r *Repo) Write(ctx context.Context, parent, message string, files []File) (string, error) {
	t, err := r.Browse(parent)
	if err != nil {
		return "", err
	}
	return t.Write(ctx, message, files)
}
