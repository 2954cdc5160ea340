package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A ConflictError reports a merge conflict.
type ConflictError struct {
	Detail string
	// Tree is the merge as git leaves it in a work tree, with markers in those of Paths that are text.
	Tree  string
	Paths []string
}

func (e *ConflictError) Error() string { return "the changes conflict: " + e.Detail }

// conflictIn describes the merge that has just failed in git's index and work tree.
func conflictIn(ctx context.Context, git runner, detail string) error {
	out, err := git.run(ctx, "ls-files", "--unmerged", "-z")
	if err != nil {
		return err
	}
	conflict, entries := &ConflictError{Detail: detail}, map[string]string{}
	for _, line := range fields(out) {
		meta, path, _ := strings.Cut(line, "\t")
		if conflict.Paths = append(conflict.Paths, path); entries[path] == "" && !strings.HasSuffix(meta, " 1") {
			entries[path] = meta[:len(meta)-1] + "0\t" + path // The first side that has the file stands for it.
		}
	}
	conflict.Paths = slices.Compact(conflict.Paths)
	var sides, written []string
	for _, path := range conflict.Paths {
		if info, err := os.Lstat(filepath.Join(git.dir, path)); err == nil && !info.IsDir() || entries[path] == "" {
			written = append(written, path)
		} else {
			sides = append(sides, entries[path])
		}
	}
	if _, err := git.feed(ctx, terminated(sides), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	if _, err := git.feed(ctx, terminated(written), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return err
	}
	if conflict.Tree, err = git.run(ctx, "write-tree"); err != nil {
		return err
	}
	return conflict
}
