package ghapi

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

const issuePermission = "issues: write"

// ErrNoIssues is the error of a repository that has issues switched off.
var ErrNoIssues = errors.New("this repository has issues switched off")

// An Issue is an issue, or a pull request as the API of issues shows it.
type Issue struct {
	Number      int
	Title, Body string
	Author      string
	Open        bool
	ClosedBy    string
	Updated     time.Time
	IsPull      bool
}

func issueOf(i *gh.Issue) Issue {
	return Issue{
		Number: i.GetNumber(), Title: i.GetTitle(), Body: i.GetBody(), Author: i.GetUser().GetLogin(),
		Open: i.GetState() != "closed", ClosedBy: i.GetClosedBy().GetLogin(), Updated: i.GetUpdatedAt().Time,
		IsPull: i.GetPullRequestLinks() != nil,
	}
}

// gone returns ErrNotFound for an issue that was deleted or transferred. A transfer answers 301, as a
// renamed repository does, and Go follows that with a GET whatever the method was. Only a different
// number in the response reveals the transfer.
func gone(number int, got *gh.Issue, err error, doing string) error {
	if statusOf(err) == http.StatusGone || err == nil && got.GetNumber() != number {
		return ErrNotFound
	}
	return explain(err, issuePermission, doing)
}

// Issue returns an issue.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := c.api.Issues.Get(ctx, c.owner, c.repo, number)
	if err := gone(number, issue, err, "read an issue"); err != nil {
		return Issue{}, err
	}
	return issueOf(issue), nil
}

// IssuesStarting returns the issues that have changed since a time and whose
// text starts with prefix, oldest first.
func (c *Client) IssuesStarting(ctx context.Context, prefix string, since time.Time) ([]Issue, error) {
	opts := &gh.IssueListByRepoOptions{State: "all", Since: since, Sort: "created", Direction: "asc", ListOptions: gh.ListOptions{PerPage: 100}}
	var found []Issue
	for {
		page, resp, err := c.api.Issues.ListByRepo(ctx, c.owner, c.repo, opts)
		if statusOf(err) == http.StatusGone {
			return nil, ErrNoIssues
		} else if err != nil {
			return nil, explain(err, issuePermission, "list issues")
		}
		for _, listed := range page {
			if issue := issueOf(listed); !issue.IsPull && strings.HasPrefix(issue.Body, prefix) {
				found = append(found, issue)
			}
		}
		if opts.Page = resp.NextPage; opts.Page == 0 {
			return found, nil
		}
	}
}

// A Text is what an issue or a pull request says.
type Text struct{ Title, Body string }

// CreateIssue opens an issue, which may exist even after an error. If GitHub refuses the assignees,
// the issue is still opened.
func (c *Client) CreateIssue(ctx context.Context, text Text, labels, assignees []string) (Issue, error) {
	request := &gh.IssueRequest{Title: &text.Title, Body: &text.Body}
	if len(labels) > 0 {
		request.Labels = &labels
	}
	if len(assignees) > 0 {
		request.Assignees = &assignees
	}
	issue, _, err := c.api.Issues.Create(context.WithValue(ctx, once{}, true), c.owner, c.repo, request)
	switch status := statusOf(err); {
	case status == http.StatusGone:
		return Issue{}, ErrNoIssues
	case status == http.StatusUnprocessableEntity && len(assignees) > 0:
		created, err := c.CreateIssue(ctx, text, labels, nil)
		for _, name := range assignees {
			if err == nil {
				_, _, _ = c.api.Issues.AddAssignees(ctx, c.owner, c.repo, created.Number, []string{name})
			}
		}
		return created, err
	case status == http.StatusUnprocessableEntity && len(labels) > 0:
		return c.CreateIssue(ctx, text, nil, nil)
	}
	return issueOf(issue), explain(err, issuePermission, "open an issue")
}

// An IssueState is what an edit does to an issue besides its text.
type IssueState struct{ state, reason string }

// These are the states in which an edit can leave an issue.
var (
	AsItIs    = IssueState{}
	Reopened  = IssueState{"open", "reopened"}
	Completed = IssueState{"closed", "completed"}
	Dropped   = IssueState{"closed", "not_planned"}
)

// EditIssue replaces an issue's text.
func (c *Client) EditIssue(ctx context.Context, number int, text Text, to IssueState) error {
	request := &gh.IssueRequest{Title: &text.Title, Body: &text.Body}
	if to != AsItIs {
		request.State, request.StateReason = &to.state, &to.reason
	}
	issue, _, err := c.api.Issues.Edit(ctx, c.owner, c.repo, number, request)
	return gone(number, issue, err, "update its issue")
}
