package ghapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	gh "github.com/google/go-github/v66/github"
)

var (
	scoped = regexp.MustCompile(`(^|[\s(])(repo|org|user):`)
	quoted = regexp.MustCompile(`"[^"]*"`)
)

// CountIssues returns how many issues and pull requests a search finds. Unless
// the query says where to look, it looks in this repository.
func (c *Client) CountIssues(ctx context.Context, query string) (int, error) {
	if !scoped.MatchString(quoted.ReplaceAllString(query, "")) {
		query += " repo:" + c.owner + "/" + c.repo
	}
	found, _, err := c.api.Search.Issues(ctx, query, &gh.SearchOptions{ListOptions: gh.ListOptions{PerPage: 1}})
	switch {
	case statusOf(err) == http.StatusUnprocessableEntity:
		return 0, &SetupError{fmt.Sprintf("GitHub does not accept the search %q; it needs is:issue or is:pr, and valid terms (GitHub says: %s)", query, messageOf(err))}
	case err == nil && found.GetIncompleteResults():
		return 0, errors.New("GitHub's search timed out, so its count may be too low")
	}
	return found.GetTotal(), explain(err, "issues: write", "search")
}
