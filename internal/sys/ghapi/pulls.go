package ghapi

import (
	"context"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

const pullPermission = "pull-requests: write"

// A Pull is a pull request.
type Pull struct {
	Number int
	Open   bool
	Merged bool
	Fork   bool // Fork says that the branch is in another repository, or a deleted one.
	Branch string
	Head   string
	Base   string // Base is the branch that it is to be merged into.
}

// Declined reports whether the pull request was closed without being merged.
func (p Pull) Declined() bool { return !p.Open && !p.Merged }

func (c *Client) pullOf(pr *gh.PullRequest) Pull {
	return Pull{
		Number: pr.GetNumber(), Open: pr.GetState() == "open", Merged: pr.MergedAt != nil,
		Fork:   !strings.EqualFold(pr.GetHead().GetRepo().GetFullName(), c.owner+"/"+c.repo),
		Branch: pr.GetHead().GetRef(), Head: pr.GetHead().GetSHA(), Base: pr.GetBase().GetRef(),
	}
}

// Pull returns a pull request.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	pr, _, err := c.api.PullRequests.Get(ctx, c.owner, c.repo, number)
	return c.pullOf(pr), explain(err, pullPermission, "read the pull request")
}

// OpenPull returns the open pull request of a branch. Its number is 0 if there is none.
func (c *Client) OpenPull(ctx context.Context, branch string) (Pull, error) {
	pr, err := c.openPull(ctx, branch)
	if pr == nil {
		return Pull{}, err
	}
	return c.pullOf(pr), nil
}

func (c *Client) openPull(ctx context.Context, branch string) (*gh.PullRequest, error) {
	list, _, err := c.api.PullRequests.List(ctx, c.owner, c.repo, &gh.PullRequestListOptions{State: "open", Head: c.owner + ":" + branch})
	if len(list) == 0 {
		return nil, explain(err, pullPermission, "list pull requests")
	}
	return list[0], nil
}

// Propose opens or updates the pull request of a branch. describe gets the present text, which is zero
// if there is no pull request yet, and returns the new text. Concurrent calls are safe, because GitHub
// refuses a second pull request.
func (c *Client) Propose(ctx context.Context, branch, base string, describe func(Text) Text) (int, error) {
	open, err := c.openPull(ctx, branch)
	if err != nil {
		return 0, err
	}
	old := Text{Title: open.GetTitle(), Body: open.GetBody()}
	text := describe(old)
	if open != nil {
		if text != old {
			_, _, err = c.api.PullRequests.Edit(ctx, c.owner, c.repo, open.GetNumber(), &gh.PullRequest{Title: &text.Title, Body: &text.Body})
		}
		return open.GetNumber(), explain(err, pullPermission, "update its pull request")
	}
	created, _, err := c.api.PullRequests.Create(ctx, c.owner, c.repo, &gh.NewPullRequest{Title: &text.Title, Body: &text.Body, Head: &branch, Base: &base})
	switch status := statusOf(err); {
	case status == http.StatusForbidden && strings.Contains(err.Error(), "not permitted to create"):
		return 0, &SetupError{`this repository does not let workflows open pull requests; turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General`}
	case status == http.StatusUnprocessableEntity:
		if pull, err := c.OpenPull(ctx, branch); pull.Number != 0 || err != nil {
			return pull.Number, err
		}
		return 0, &SetupError{"GitHub finds nothing to merge from " + branch + " into " + base + "; one of them is gone, or the work is merged already"}
	}
	return created.GetNumber(), explain(err, pullPermission, "open a pull request")
}
