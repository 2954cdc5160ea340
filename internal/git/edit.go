package git

import (
	"fmt"
	"maps"
	"strings"
)

// A draft is a folder that is being changed, with the folders in it that are.
type draft struct {
	folder
	inner map[string]*draft
}

func (t *Tree) draft(e Entry) (*draft, error) {
	d := &draft{folder{}, map[string]*draft{}}
	f, err := t.folder(e)
	maps.Copy(d.folder, f)
	return d, err
}

func checkName(name string) error {
	if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.ContainsAny(name, "/\x00") {
		return fmt.Errorf("git cannot store the name %q", name)
	}
	return nil
}

// set puts e at path, in place of whatever is in the way. The zero Entry removes a file.
func (t *Tree) set(d *draft, path string, e Entry) (err error) {
	name, rest, deeper := strings.Cut(path, "/")
	if err := checkName(name); err != nil {
		return err
	}
	isFolder := d.folder[name].Mode == modeFolder
	switch {
	case !e.Exists() && isFolder != deeper:
		return nil
	case !deeper && e.Exists():
		delete(d.inner, name)
		d.folder[name] = e
		return nil
	case !deeper:
		delete(d.folder, name)
		return nil
	case d.inner[name] == nil:
		if d.inner[name], err = t.draft(d.folder[name]); err != nil {
			return err
		}
		d.folder[name] = Entry{Mode: modeFolder}
	}
	return t.set(d.inner[name], rest, e)
}

// finish stores a draft. A folder goes with its last file.
func (r *Repo) finish(d *draft) (string, error) {
	for name, inner := range d.inner {
		id, err := r.finish(inner)
		if err != nil {
			return "", err
		}
		if d.folder[name] = (Entry{modeFolder, id}); len(inner.folder) == 0 {
			delete(d.folder, name)
		}
	}
	return r.storeFolder(d.folder)
}

// edit returns the tree with each change's path set to its new entry, removals
// first. Its cost grows with the folders that it touches, and not with the tree.
func (t *Tree) edit(changes []Change) (string, error) {
	top, err := t.draft(t.top)
	if err != nil {
		return "", err
	}
	for _, adding := range []bool{false, true} {
		for _, c := range changes {
			if c.New.Exists() != adding {
				continue
			}
			if err := t.set(top, c.Path, c.New); err != nil {
				return "", err
			}
		}
	}
	return t.repo.finish(top)
}
