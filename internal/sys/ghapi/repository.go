package ghapi

import (
	"context"
	"net/http"

	gh "github.com/google/go-github/v66/github"
)

// CanWrite reports whether a user may push to the repository. A comment's
// author_association is not a permission, so GitHub is asked.
func (c *Client) CanWrite(ctx context.Context, user string) (bool, error) {
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.repo, user)
	if statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	// The maintain role is reported as write, and triage as read.
	may := level.GetPermission() == "admin" || level.GetPermission() == "write"
	return may, explain(err, "contents: write", "look up who may push")
}

// A Status is a commit status.
type Status struct {
	Commit      string
	Context     string
	State       string // State is pending, success, failure or error.
	Description string // GitHub takes at most 140 characters, none of four bytes.
	URL         string
}

// SetStatus posts a commit status.
func (c *Client) SetStatus(ctx context.Context, s Status) error {
	_, _, err := c.api.Repositories.CreateStatus(ctx, c.owner, c.repo, s.Commit,
		&gh.RepoStatus{State: &s.State, Context: &s.Context, Description: &s.Description, TargetURL: &s.URL})
	return explain(err, "statuses: write", "set a commit status")
}
