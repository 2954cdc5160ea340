package ghapi

import (
	"context"

	gh "github.com/google/go-github/v66/github"
)

// A ChangedFile is one that a pull request changes.
type ChangedFile struct {
	Path           string
	Status         string // Status is a word such as added, removed or modified.
	Added, Removed int
}

// ChangedFiles returns the first 100 files of a pull request, and whether it has more.
func (c *Client) ChangedFiles(ctx context.Context, number int) (files []ChangedFile, more bool, err error) {
	page, resp, err := c.api.PullRequests.ListFiles(ctx, c.owner, c.repo, number, &gh.ListOptions{PerPage: 100})
	if err != nil {
		return nil, false, explain(err, pullPermission, "list the pull request's files")
	}
	for _, f := range page {
		files = append(files, ChangedFile{f.GetFilename(), f.GetStatus(), f.GetAdditions(), f.GetDeletions()})
	}
	return files, resp.NextPage != 0, nil
}
