package store

import (
	"fmt"

	"github.com/looptick/looptick/internal/spec"
)

// Catalog returns the definitions in a commit.
func (st *Store) Catalog(commit string) (spec.Catalog, error) {
	files, err := st.Repo.ReadDir(commit, spec.Dir)
	if err != nil {
		return spec.Catalog{}, fmt.Errorf("listing %s: %w", spec.Dir, err)
	}
	return spec.Catalog{Files: files, Read: func(path string) ([]byte, error) {
		return st.Repo.ReadFile(commit, path, spec.MaxSize+1)
	}}, nil
}
