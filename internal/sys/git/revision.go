package git

import (
	"context"
	"errors"
	"fmt"
)

// Resolve returns the commit that a person's revision names, such as "main" or "HEAD~2".
func (c *Clone) Resolve(ctx context.Context, revision string) (string, error) {
	// A suffix would become part of a revision such as ":/text", so the commit is asked for separately.
	sha, err := c.run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
	if err == nil {
		sha, err = c.run(ctx, "rev-parse", "--quiet", "--verify", sha+"^{commit}")
	}
	if _, failed := errors.AsType[*Error](err); failed || err == nil && sha[0] == '^' {
		return "", fmt.Errorf("%q names no commit in this repository; give a branch, a tag or a commit's id, and fetch it if need be", revision)
	}
	return sha, err
}

// MergeBase returns the commit at which the histories of two commits meet, or "".
func (c *Clone) MergeBase(ctx context.Context, a, b string) (string, error) {
	return c.mergeBase(ctx, a, b)
}

func (r runner) mergeBase(ctx context.Context, a, b string) (string, error) {
	common, err := r.run(ctx, "merge-base", a, b)
	if failed, ok := errors.AsType[*Error](err); ok && failed.Stderr == "" {
		return "", nil
	}
	return common, err
}
