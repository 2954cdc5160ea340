package ghapi

import (
	"context"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// requestReviews asks users, and teams as ORG/TEAM, to review a new pull request. GitHub refuses a whole request if it
// refuses one name in it, so each gets its own. A refusal is no reason to fail.
func (c *Client) requestReviews(ctx context.Context, pr *gh.PullRequest, reviewers []string) {
	for _, name := range reviewers {
		request := gh.ReviewersRequest{Reviewers: []string{name}}
		if _, team, isTeam := strings.Cut(name, "/"); isTeam {
			request = gh.ReviewersRequest{TeamReviewers: []string{team}}
		} else if strings.EqualFold(name, pr.GetUser().GetLogin()) {
			continue // With a personal token, whoever asked may be the author.
		}
		_, _, _ = c.api.PullRequests.RequestReviewers(ctx, c.owner, c.repo, pr.GetNumber(), request)
	}
}
