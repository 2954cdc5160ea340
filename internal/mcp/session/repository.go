package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/looptick/looptick/internal/sys/git"
)

// inRepository calls use with the repository that holds dir, and a private one that shares its objects.
func inRepository(ctx context.Context, dir string, use func(*git.Clone, *git.Repo) error) (err error) {
	clone, err := git.FindClone(ctx, dir)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "looptick-mcp-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	repo, err := git.NewRepo(ctx, filepath.Join(scratch, "git"), clone)
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()
	return use(clone, repo)
}
