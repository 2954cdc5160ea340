package ghapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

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
	if n, ok := c.countListed(ctx, query); ok && err == nil {
		return n, nil
	}
	return found.GetTotal(), explain(err, "issues: write", "search")
}

var (
	searchTerm = regexp.MustCompile(`(?:[^\s"]|"[^"]*")+`)
	oneLabel   = regexp.MustCompile(`^label:([^",]+|"[^",]+")$`)
)

// countListed counts without the search index, which lags behind changes. It can do so for a few open issues or pull
// requests of this repository that are chosen by labels alone.
func (c *Client) countListed(ctx context.Context, query string) (n int, ok bool) {
	filter := gh.IssueListByRepoOptions{ListOptions: gh.ListOptions{PerPage: 100}}
	var issues, pulls bool
	for _, term := range searchTerm.FindAllString(query, -1) {
		switch {
		case term == "is:open", term == "state:open":
			filter.State = "open"
		case term == "is:issue":
			issues = true
		case term == "is:pr":
			pulls = true
		case oneLabel.MatchString(term):
			filter.Labels = append(filter.Labels, strings.Trim(strings.TrimPrefix(term, "label:"), `"`))
		case term != "repo:"+c.owner+"/"+c.repo:
			return 0, false
		}
	}
	if filter.State == "" || issues == pulls {
		return 0, false
	}
	list, resp, err := c.api.Issues.ListByRepo(ctx, c.owner, c.repo, &filter)
	for _, issue := range list {
		if issue.IsPullRequest() == pulls {
			n++
		}
	}
	return n, err == nil && resp.NextPage == 0
}

// maxFound is how many results GitHub gives for one search.
const maxFound = 1000

// SearchIssues returns this repository's open issues that a search finds, the oldest first.
func (c *Client) SearchIssues(ctx context.Context, query string) (issues []Issue, err error) {
	if scoped.MatchString(quoted.ReplaceAllString(query, "")) {
		return nil, &SetupError{"each.issues searches only this repository; remove repo:, org: and user: from it"}
	}
	whole := query + " is:issue is:open repo:" + c.owner + "/" + c.repo
	found, err := everyPage(func(page *gh.ListOptions) ([]*gh.Issue, *gh.Response, error) {
		found, resp, err := c.api.Search.Issues(ctx, whole, &gh.SearchOptions{Sort: "created", Order: "asc", ListOptions: *page})
		switch {
		case statusOf(err) == http.StatusUnprocessableEntity:
			return nil, nil, &SetupError{fmt.Sprintf("GitHub does not accept the search %q (it says: %s)", query, messageOf(err))}
		case err != nil:
			return nil, nil, explain(err, "issues: write", "search")
		case found.GetIncompleteResults():
			return nil, nil, errors.New("GitHub's search timed out")
		case found.GetTotal() > maxFound:
			return nil, nil, &SetupError{fmt.Sprintf("the search %q finds %d issues, and GitHub lists at most %d; narrow it", query, found.GetTotal(), maxFound)}
		}
		return found.Issues, resp, nil
	})
	for _, issue := range found {
		// A search with OR in it may reach beyond what was added to it.
		if here := strings.HasSuffix(strings.ToLower(issue.GetRepositoryURL()), strings.ToLower("/"+c.owner+"/"+c.repo)); here && !issue.IsPullRequest() && issue.GetState() == "open" {
			issues = append(issues, issueOf(issue))
		}
	}
	return issues, err
}

// LabelsIn returns the labels that a search asks for.
func LabelsIn(query string) (labels []string) {
	for _, term := range searchTerm.FindAllString(query, -1) {
		if list, ok := strings.CutPrefix(term, "label:"); ok {
			labels = append(labels, strings.Split(strings.ReplaceAll(list, `"`, ""), ",")...)
		}
	}
	return labels
}
