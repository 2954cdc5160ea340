package git

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A Worktree is the record of a checkout, by which it can be made as new again
// at the cost of a look at each file. It keeps only the files that the kernel
// says nobody has touched. The folder may be moved between uses.
type Worktree struct {
	repo *Repo
	base string
	top  *record
	// packs are the files of the git directory that hold base.
	packs []string
}

// ErrUnfit means that a folder has to be checked out afresh.
var ErrUnfit = errors.New("the checkout cannot be used again")

const packDir = ".git/objects/pack"

// Record makes the record of what Checkout has put in dir, which has its final
// owner, and in which no command has run.
func (r *Repo) Record(dir, base, commit string) (*Worktree, error) {
	tree, err := r.TreeOf(commit)
	if err != nil || !stampsTell(dir) {
		return nil, cmp.Or(err, ErrUnfit)
	}
	w := &Worktree{repo: r, base: base}
	if w.top, err = r.take(unix.AT_FDCWD, dir, Entry{modeFolder, tree}); err != nil {
		return nil, err
	}
	for name := range w.at(packDir).inner {
		w.packs = append(w.packs, filepath.Join(packDir, name))
	}
	return w, outlast(r.dir)
}

// at returns the record of a path, or nil.
func (w *Worktree) at(path string) *record {
	rec := w.top
	for name := range strings.SplitSeq(path, "/") {
		if rec = rec.inner[name]; rec == nil {
			break
		}
	}
	return rec
}

// survey calls use with the paths of dir that are not as recorded.
func (w *Worktree) survey(dir string, use func(*os.Root, []stray) error) error {
	if s, err := stampAt(unix.AT_FDCWD, dir); err != nil || !w.plainFolder(s) {
		return cmp.Or(err, ErrUnfit)
	}
	strays, err := w.strays(w.top, unix.AT_FDCWD, dir, "")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return errors.Join(use(root, strays), root.Close())
}

// Reset leaves in dir what Checkout would. After an error, neither is of any more use.
func (w *Worktree) Reset(dir, base, commit string) error {
	tree, err := w.repo.TreeOf(commit)
	if err != nil || base != w.base {
		return cmp.Or(err, ErrUnfit)
	}
	return w.survey(dir, func(root *os.Root, strays []stray) error {
		for _, s := range strays {
			if err := root.RemoveAll(s.path); err != nil {
				return err
			}
			delete(s.in.inner, filepath.Base(s.path))
			for path := filepath.Dir(s.path); s.was != nil && path != "."; path = filepath.Dir(path) {
				w.at(path).SHA = ""
			}
		}
		if slices.ContainsFunc(w.packs, func(path string) bool { return w.at(path) == nil }) {
			return ErrUnfit
		}
		if err := w.fill(root, w.top, "", tree); err != nil {
			return err
		}
		return w.reattach(root, commit, tree)
	})
}

// fill makes a folder that is as recorded hold a tree.
func (w *Worktree) fill(root *os.Root, rec *record, dir, tree string) error {
	want, err := w.repo.readFolder(tree)
	if err != nil {
		return err
	}
	for name, has := range rec.inner {
		if e := want[name]; has.Exists() && has.Entry != e && (has.Mode != modeFolder || e.Mode != modeFolder) {
			if err := root.RemoveAll(filepath.Join(dir, name)); err != nil {
				return err
			}
			delete(rec.inner, name)
		}
	}
	for name, e := range want {
		if has := rec.inner[name]; has != nil && has.Entry == e {
			continue
		}
		path := filepath.Join(dir, name)
		if err := checkName(name); err != nil {
			return err
		}
		if rec.inner[name] == nil {
			if rec.inner[name], err = w.create(root, path, e); err != nil {
				return err
			}
		}
		if e.Mode == modeFolder {
			if err := w.fill(root, rec.inner[name], path, e.SHA); err != nil {
				return err
			}
		}
	}
	rec.SHA = tree
	return nil
}

// create makes a file, a link or an empty folder, as git would.
func (w *Worktree) create(root *os.Root, path string, e Entry) (rec *record, err error) {
	rec = &record{Entry: e}
	switch e.Mode {
	case modeFolder, ModeSubmodule:
		rec.inner, err = map[string]*record{}, root.Mkdir(path, 0o777)
	case ModeLink:
		var target []byte
		if target, err = w.repo.ReadBlob(e.SHA, unix.PathMax+1); err == nil {
			err = root.Symlink(string(target), path)
		}
	case ModeFile, ModeExecutable:
		mode := map[string]fs.FileMode{ModeFile: 0o666, ModeExecutable: 0o777}[e.Mode]
		return rec, w.repo.Open(e.SHA, func(o Object) error { return w.write(root, path, mode, copying(o)) })
	}
	if err != nil {
		return nil, err
	}
	return rec, root.Lchown(path, int(w.top.stamp.uid), int(w.top.stamp.gid))
}

func copying(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}

func (w *Worktree) write(root *os.Root, path string, mode fs.FileMode, content func(io.Writer) error) error {
	f, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(content(f), f.Chown(int(w.top.stamp.uid), int(w.top.stamp.gid)), f.Close())
}

// put writes a file of the git directory anew, with the folders that it needs.
func (w *Worktree) put(root *os.Root, path string, content func(io.Writer) error) (err error) {
	rec, at := w.top, ""
	for name := range strings.SplitSeq(filepath.Join(".git", filepath.Dir(path)), "/") {
		if at = filepath.Join(at, name); rec.inner[name] == nil {
			if rec.inner[name], err = w.create(root, at, Entry{Mode: modeFolder}); err != nil {
				return err
			}
		}
		rec = rec.inner[name]
	}
	name := filepath.Base(path)
	if rec.inner[name] != nil {
		if err := root.Remove(filepath.Join(at, name)); err != nil {
			return err
		}
	}
	rec.inner[name] = &record{}
	return w.write(root, filepath.Join(at, name), 0o644, content)
}

// reattach completes the git directory, of which only what was never touched is left.
func (w *Worktree) reattach(root *os.Root, commit, tree string) error {
	baseTree, err := w.repo.TreeOf(w.base)
	if err != nil {
		return err
	}
	var ids []string
	err = w.repo.compare(Change{"", Entry{modeFolder, baseTree}, Entry{modeFolder, tree}}, func(c Change) {
		if c.New.Exists() && c.New.Mode != ModeSubmodule && c.New.SHA != c.Old.SHA {
			ids = append(ids, c.New.SHA)
		}
	})
	if commit != w.base {
		ids = append(ids, commit)
	}
	for _, id := range ids {
		err = errors.Join(err, w.repo.Open(id, func(o Object) error {
			return w.put(root, filepath.Join("objects", id[:2], id[2:]), func(to io.Writer) error { return compress(to, o) })
		}))
	}
	for path, text := range w.repo.gitFiles(w.base, commit) {
		if path == workRef || w.at(".git/"+path) == nil {
			err = errors.Join(err, w.put(root, path, copying(strings.NewReader(text))))
		}
	}
	return errors.Join(err, w.put(root, "index", func(to io.Writer) error { return w.writeIndex(to, nil) }))
}
