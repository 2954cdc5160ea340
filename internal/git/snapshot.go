package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Snapshot returns the tree of the files in dir, which began as tree: all but
// new files that git ignores, and those that it cannot store. The folder's own git
// directory plays no part, so it does not matter what was committed or configured there.
func (r *Repo) Snapshot(ctx context.Context, dir, tree string) (string, error) {
	return r.snapshot(ctx, dir, readTree(ctx, tree))
}

func (r *Repo) snapshot(ctx context.Context, dir string, fill indexFiller) (string, error) {
	return r.editIndex(ctx, fill, func(git runner) error {
		git = git.with("GIT_WORK_TREE=" + dir)
		git.dir = dir
		staged, err := git.run(ctx, "ls-files", "-z", "--stage")
		if err != nil {
			return err
		}
		paths, replaced := ".\x00", ""
		for _, line := range fields(staged) {
			if _, path, _ := strings.Cut(line, "\t"); strings.HasPrefix(line, ModeSubmodule) {
				// Git would enter a submodule and obey the configuration that it finds there.
				paths += ":(exclude,literal)" + path + "\x00"
			} else if info, err := os.Lstat(filepath.Join(dir, path)); err == nil && info.Mode().Type()&^fs.ModeSymlink != 0 {
				replaced += path + "\x00"
			}
		}
		// In a file's place, git would stop at a pipe and take a repository for a submodule.
		if replaced != "" {
			if _, err := git.feed(ctx, replaced, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
				return err
			}
		}
		if err := flatten(ctx, git); err != nil {
			return err
		}
		_, err = git.feed(ctx, paths, "add", "--all", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
		// Exit 1 means that a file was left out. The checks will tell whether it mattered.
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
			return nil
		}
		return err
	})
}

// flatten turns new repositories inside the work tree into plain folders, whose
// files git would otherwise leave out.
func flatten(ctx context.Context, git runner) error {
	for found := true; found; {
		out, err := git.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		found = false
		for _, path := range fields(out) {
			if strings.HasSuffix(path, "/") {
				found = true
				if err := os.RemoveAll(filepath.Join(git.dir, path, ".git")); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// maxEdited is the size up to which Snapshot reads a file itself.
const maxEdited = 1 << 20

// Snapshot is the repository's Snapshot, which reads only the files that have been touched.
func (w *Worktree) Snapshot(ctx context.Context, dir string) (tree string, err error) {
	var touched []stray
	err = w.survey(dir, func(root *os.Root, strays []stray) error {
		touched = slices.DeleteFunc(strays, func(s stray) bool { return s.path == ".git" || strings.HasPrefix(s.path, ".git/") })
		changes, ok := w.edits(root, touched)
		if ok {
			tree, err = (&Tree{repo: w.repo, top: w.top.Entry}).edit(changes)
		}
		return err
	})
	if err != nil {
		// Git makes what it can of folders that cannot be read.
		return w.repo.Snapshot(ctx, dir, w.top.SHA)
	} else if tree != "" {
		return tree, nil
	}
	return w.repo.snapshot(ctx, dir, func(_ runner, index string) error {
		f, err := os.Create(index)
		if err != nil {
			return fmt.Errorf("writing git's index: %w", err)
		}
		return errors.Join(w.writeIndex(f, touched), f.Close())
	})
}

// edits returns the changes, if all are edits of small files. Of anything else only git can say how it is stored.
func (w *Worktree) edits(root *os.Root, touched []stray) (changes []Change, ok bool) {
	for _, s := range touched {
		if s.was == nil || s.was.Mode != ModeFile && s.was.Mode != ModeExecutable || s.mode&unix.S_IFMT != unix.S_IFREG {
			return nil, false
		}
		f, err := root.OpenFile(s.path, os.O_RDONLY|unix.O_NONBLOCK, 0)
		if err != nil {
			return nil, false
		}
		data, err := io.ReadAll(io.LimitReader(f, maxEdited))
		if errors.Join(err, f.Close()) != nil || len(data) == maxEdited {
			return nil, false
		}
		e := Entry{Mode: ModeFile}
		if s.mode&0o100 != 0 {
			e.Mode = ModeExecutable
		}
		if e.SHA, err = w.repo.store("blob", data); err != nil {
			return nil, false
		}
		changes = append(changes, Change{Path: s.path, New: e})
	}
	return changes, true
}
