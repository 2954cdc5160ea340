package ghapi

import (
	"cmp"
	"context"
	"fmt"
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
	Author string // Author ends in "[bot]" for a bot.
	Labels []string
}

// Declined reports whether the pull request was closed without being merged.
func (p Pull) Declined() bool { return !p.Open && !p.Merged }

func (c *Client) pullOf(pr *gh.PullRequest) Pull {
	var labels []string
	for _, label := range cmp.Or(pr, &gh.PullRequest{}).Labels {
		labels = append(labels, label.GetName())
	}
	return Pull{
		Author: pr.GetUser().GetLogin(), Labels: labels,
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
	pr, err := c.findPull(ctx, branch, "")
	if pr == nil {
		return Pull{}, err
	}
	return c.pullOf(pr), nil
}

// findPull returns a branch's open pull request, or else the one that was closed or merged at a commit, if that is given.
func (c *Client) findPull(ctx context.Context, branch, commit string) (found *gh.PullRequest, _ error) {
	query := &gh.PullRequestListOptions{State: "open", Head: c.owner + ":" + branch}
	if commit != "" {
		query.State = "all" // The newest come first.
	}
	list, _, err := c.api.PullRequests.List(ctx, c.owner, c.repo, query)
	for _, pr := range list {
		if pr.GetState() == "open" {
			return pr, nil
		} else if pr.GetHead().GetSHA() == commit {
			found = pr
		}
	}
	return found, explain(err, pullPermission, "list pull requests")
}

// A Proposal says which pull request to open or update.
type Proposal struct {
	Branch, Base string
	// Number is the pull request, if it is known. No other is opened then, even if it has been closed.
	Number int
	// Commit is the work to propose. If a pull request was closed or merged with it, no other is opened either, since a
	// person can be quicker than the process that is to record the number.
	Commit string
	// These apply only to a pull request that is opened.
	Draft                        bool
	Labels, Assignees, Reviewers []string
	// OrReady opens it ready for review where the repository's plan has no drafts.
	OrReady bool
}

// Propose opens or updates a pull request. describe gets the present text, which is zero if there is no
// pull request yet, and returns the new text. Concurrent calls are safe, because GitHub refuses a second
// pull request.
func (c *Client) Propose(ctx context.Context, p Proposal, describe func(Text) Text) (_ int, err error) {
	var pr *gh.PullRequest
	if p.Number == 0 {
		pr, err = c.findPull(ctx, p.Branch, p.Commit)
	} else {
		pr, _, err = c.api.PullRequests.Get(ctx, c.owner, c.repo, p.Number)
		err = explain(err, pullPermission, "read the pull request")
	}
	if err != nil {
		return p.Number, err
	}
	old := Text{Title: pr.GetTitle(), Body: pr.GetBody()}
	text := describe(old)
	if pr == nil {
		return c.createPull(ctx, p, text)
	}
	if text != old {
		_, _, err = c.api.PullRequests.Edit(ctx, c.owner, c.repo, pr.GetNumber(), &gh.PullRequest{Title: &text.Title, Body: &text.Body})
	}
	return pr.GetNumber(), explain(err, pullPermission, "update its pull request")
}

func (c *Client) createPull(ctx context.Context, p Proposal, text Text) (int, error) {
	request := &gh.NewPullRequest{Title: &text.Title, Body: &text.Body, Head: &p.Branch, Base: &p.Base}
	if p.Draft {
		request.Draft = &p.Draft
	}
	created, _, err := c.api.PullRequests.Create(ctx, c.owner, c.repo, request)
	switch status := statusOf(err); {
	case status == http.StatusForbidden && strings.Contains(err.Error(), "not permitted to create"):
		return 0, &SetupError{`this repository does not let workflows open pull requests; turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General`}
	case status == http.StatusUnprocessableEntity && p.Draft && strings.Contains(strings.ToLower(messageOf(err)), "draft pull requests"):
		if p.Draft = false; p.OrReady {
			return c.createPull(ctx, p, text)
		}
		return 0, &SetupError{"this repository's plan has no draft pull requests"}
	case status == http.StatusUnprocessableEntity:
		if pull, err := c.OpenPull(ctx, p.Branch); pull.Number != 0 || err != nil {
			return pull.Number, err
		}
		// For a branch that is gone, GitHub names only the field.
		if said := messageOf(err); said != "Validation Failed" && !strings.HasPrefix(said, "No commits between") {
			return 0, &SetupError{"GitHub refuses the pull request (" + said + ")"}
		}
		return 0, &SetupError{"GitHub finds nothing to merge from " + p.Branch + " into " + p.Base + "; one of them is gone, or the work is merged already"}
	case err != nil:
		return 0, explain(err, pullPermission, "open a pull request")
	}
	// As with an issue, a label or an assignee that GitHub refuses is no reason to fail.
	if len(p.Labels) > 0 {
		// go-github sends a bare list, which GitHub's description does not allow.
		path := fmt.Sprintf("repos/%s/%s/issues/%d/labels", c.owner, c.repo, created.GetNumber())
		if req, err := c.api.NewRequest(http.MethodPost, path, map[string][]string{"labels": p.Labels}); err == nil {
			_, _ = c.api.Do(ctx, req, nil)
		}
	}
	if len(p.Assignees) > 0 {
		_, _, _ = c.api.Issues.AddAssignees(ctx, c.owner, c.repo, created.GetNumber(), p.Assignees)
	}
	c.requestReviews(ctx, created, p.Reviewers)
	return created.GetNumber(), nil
}
