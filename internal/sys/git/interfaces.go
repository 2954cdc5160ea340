package git

import "context"

// Files reads the files of a repository's commits.
type Files interface {
	ReadDir(commit, dir string) ([]string, error)
	ReadFile(commit, path string, limit int64) ([]byte, error)
	List(ctx context.Context, tree string) (map[string]Entry, error)
}

// Objects is the part of Repo that needs no checkout. The simulation has its own implementation.
type Objects interface {
	Files
	Has(name string) bool
	Open(name string, use func(Object) error) error
	Browse(commit string) (*Tree, error)
	TreeOf(commit string) (string, error)
	Commit(ctx context.Context, tree, message string, parents ...string) (string, error)
	Write(ctx context.Context, parent, message string, files []File) (string, error)
	Stats(ctx context.Context, from, to string) ([]Stat, error)
	Patch(ctx context.Context, from, to string, limit int) (patch string, whole bool, err error)
	ExactHunks(ctx context.Context, from, to string) ([]Hunk, error)
	Replay(ctx context.Context, from, to, onto string) (string, error)
	Merge(ctx context.Context, ours, theirs string) (string, error)
	PushLFS(ctx context.Context, base, commit string) error
	Wrap(ctx context.Context, base, commit string) (string, error)
	Unwrap(ctx context.Context, wrapped string) error
}
