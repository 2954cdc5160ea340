package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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
