package store

import (
	"fmt"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/git"
)

// Catalog returns the definitions in a commit.
func Catalog(repo git.Files, commit string) (spec.Catalog, error) {
	files, err := repo.ReadDir(commit, spec.Dir)
	if err != nil {
		return spec.Catalog{}, fmt.Errorf("listing %s: %w", spec.Dir, err)
	}
	return spec.Catalog{Files: files, Read: func(path string) ([]byte, error) {
		return repo.ReadFile(commit, path, spec.MaxSize+1)
	}}, nil
}
