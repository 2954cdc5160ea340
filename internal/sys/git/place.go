package git

import (
	"cmp"
	"context"
	"path"
	"strings"
)

// Folder returns the folder that the clone was found from, as a path from Top.
func (c *Clone) Folder(ctx context.Context) string {
	prefix, _ := c.run(ctx, "rev-parse", "--show-prefix")
	return path.Clean(prefix)
}

// DefaultBranch returns the likeliest name of the default branch, without asking a remote.
func (c *Clone) DefaultBranch(ctx context.Context) string {
	if ref, _ := c.run(ctx, "symbolic-ref", "--quiet", remoteBranches+"HEAD"); strings.HasPrefix(ref, remoteBranches) {
		return strings.TrimPrefix(ref, remoteBranches)
	}
	for _, name := range []string{"main", "master"} {
		if sha, _ := c.Tip(ctx, BranchRef(name)); sha != "" {
			return name
		}
	}
	return cmp.Or(c.Branch(ctx), "main")
}

// Branch returns the branch that is checked out, or "".
func (c *Clone) Branch(ctx context.Context) string {
	current, _ := c.run(ctx, "branch", "--show-current")
	return current
}
