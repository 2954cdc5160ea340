package git

import (
	"context"
	"io"
	"os"
	"path/filepath"
)

// BundleFile is the one file of a wrapped commit.
const BundleFile = "work.bundle"

// Wrap returns a root commit whose only file is a bundle of base..commit. GitHub rejects a GITHUB_TOKEN push of a
// workflow file that no branch has, but does not look inside a bundle.
func (r *Repo) Wrap(ctx context.Context, base, commit string) (string, error) {
	path := filepath.Join(r.dir, BundleFile)
	// A bundle takes only what a ref names.
	if _, err := r.run(ctx, "update-ref", workRef, commit); err != nil {
		return "", err
	}
	if _, err := r.run(ctx, "bundle", "create", "--quiet", path, "^"+base, workRef); err != nil {
		return "", err
	}
	blob, err := r.run(ctx, "hash-object", "-w", path)
	if err != nil {
		return "", err
	}
	return r.Write(ctx, "", "Keep "+commit+" as a bundle\n", []File{{Path: BundleFile, Blob: blob}})
}

// Unwrap imports the objects in a commit that Wrap made, or in a tree that has its file. The bundle's base must already be present.
func (r *Repo) Unwrap(ctx context.Context, wrapped string) error {
	f, err := os.Create(filepath.Join(r.dir, BundleFile))
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	err = r.Open(wrapped+":"+BundleFile, func(o Object) error {
		_, err := io.Copy(f, o)
		return err
	})
	if err != nil {
		return err
	}
	_, err = r.run(ctx, "bundle", "unbundle", f.Name())
	return err
}
