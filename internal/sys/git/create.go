package git

import (
	"context"
	"io/fs"
	"os"
)

// Create makes a repository in the new folder dir, with files as its one commit.
func Create(ctx context.Context, dir string, files fs.FS, message string) error {
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	git := plainRunner()
	git.dir = dir
	for _, args := range [][]string{{"init", "--quiet", "--initial-branch=main"}, {"add", "--all"}, {"commit", "--quiet", "--message", message}} {
		if _, err := git.run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
