package ghapi

import (
	"context"
	"slices"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// SetDraft makes an open pull request a draft, or marks it ready for review. Only GraphQL can.
func (c *Client) SetDraft(ctx context.Context, number int, draft bool) error {
	mutation, doing := "markPullRequestReadyForReview", "mark its pull request ready for review"
	if draft {
		mutation, doing = "convertPullRequestToDraft", "convert its pull request to a draft"
	}
	pr, _, err := c.api.PullRequests.Get(ctx, c.owner, c.repo, number)
	if err != nil || pr.GetState() != "open" || pr.GetDraft() == draft {
		return explain(err, pullPermission, doing)
	}
	err = graphQL(ctx, c.mutations, "mutation($id: ID!) { "+mutation+"(input: {pullRequestId: $id}) { clientMutationId } }", variables{ID: pr.GetNodeID()}, nil)
	return explain(err, pullPermission, doing)
}

// ClosePull closes a pull request without merging it.
func (c *Client) ClosePull(ctx context.Context, number int) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.repo, number, &gh.PullRequest{State: new("closed")})
	return explain(err, pullPermission, "close its draft pull request")
}

// An Approval is a person's yes to a pull request's commit. Their permission has not been checked.
type Approval struct {
	By, Commit string
	At         time.Time // At is zero for a merge, which stands whatever is asked later.
}

// Approvals returns who has merged a pull request, approves of it in their latest review, or has
// marked it ready for review. It leaves out bots.
func (c *Client) Approvals(ctx context.Context, number int) (all []Approval, err error) {
	pr, _, err := c.api.PullRequests.Get(ctx, c.owner, c.repo, number)
	if err != nil || c.pullOf(pr).Declined() {
		return nil, explain(err, pullPermission, "read the pull request")
	}
	add := func(user *gh.User, commit string, at time.Time) {
		if user.GetLogin() != "" && !IsBot(user.GetLogin(), user.GetType()) {
			all = append(all, Approval{user.GetLogin(), commit, at})
		}
	}
	reviews, err := everyPage(func(page *gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return c.api.PullRequests.ListReviews(ctx, c.owner, c.repo, number, page)
	})
	for _, review := range reviews {
		if state := review.GetState(); state != "COMMENTED" && state != "PENDING" {
			all = slices.DeleteFunc(all, func(a Approval) bool { return a.By == review.GetUser().GetLogin() })
		}
		if review.GetState() == "APPROVED" {
			add(review.GetUser(), review.GetCommitID(), review.GetSubmittedAt().Time)
		}
	}
	if err != nil || pr.GetDraft() {
		return all, explain(err, pullPermission, "list reviews")
	}
	events, err := everyPage(func(page *gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
		return c.api.Issues.ListIssueEvents(ctx, c.owner, c.repo, number, page)
	})
	for _, event := range slices.Backward(events) {
		// GitHub does not say at which commit this was done, so the caller has to mind the time.
		if event.GetEvent() == "ready_for_review" {
			add(event.GetActor(), pr.GetHead().GetSHA(), event.GetCreatedAt().Time)
			break
		}
	}
	add(pr.GetMergedBy(), pr.GetHead().GetSHA(), time.Time{})
	return all, explain(err, pullPermission, "see who marked the pull request ready")
}

func everyPage[T any](list func(*gh.ListOptions) ([]T, *gh.Response, error)) (all []T, err error) {
	for opts := (&gh.ListOptions{PerPage: 100}); ; {
		page, resp, err := list(opts)
		if err != nil {
			return nil, err
		}
		if all, opts.Page = append(all, page...), resp.NextPage; opts.Page == 0 {
			return all, nil
		}
	}
}
