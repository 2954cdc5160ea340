package github

import (
	"context"
	"time"

	gh "github.com/google/go-github/v66/github"
)

const commentPermission = "pull-requests: write` and `issues: write"

// A Comment is one on an issue or a pull request.
type Comment struct {
	ID     int64
	Author string
	Body   string
}

func commentOf(c *gh.IssueComment) Comment {
	return Comment{c.GetID(), c.GetUser().GetLogin(), c.GetBody()}
}

// Comments returns those comments on an issue that match, oldest first. With
// since it looks only at those written or edited from then on.
func (c *Client) Comments(ctx context.Context, issue int, since time.Time, match func(Comment) bool) ([]Comment, error) {
	opts := &gh.IssueListCommentsOptions{ListOptions: gh.ListOptions{PerPage: 100}}
	if !since.IsZero() {
		opts.Since = &since
	}
	var found []Comment
	for {
		page, resp, err := c.api.Issues.ListComments(ctx, c.owner, c.repo, issue, opts)
		if err != nil {
			return nil, explain(err, commentPermission, "read comments")
		}
		for _, listed := range page {
			if comment := commentOf(listed); match(comment) {
				found = append(found, comment)
			}
		}
		if opts.Page = resp.NextPage; opts.Page == 0 {
			return found, nil
		}
	}
}

// CreateComment posts a comment. After an error it may exist all the same.
func (c *Client) CreateComment(ctx context.Context, issue int, body string) (Comment, error) {
	created, _, err := c.api.Issues.CreateComment(context.WithValue(ctx, once{}, true), c.owner, c.repo, issue, &gh.IssueComment{Body: &body})
	return commentOf(created), explain(err, commentPermission, "comment")
}

// EditComment replaces a comment's body.
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := c.api.Issues.EditComment(ctx, c.owner, c.repo, id, &gh.IssueComment{Body: &body})
	return explain(err, commentPermission, "edit its comment")
}

// DeleteComment removes a comment.
func (c *Client) DeleteComment(ctx context.Context, id int64) error {
	_, err := c.api.Issues.DeleteComment(ctx, c.owner, c.repo, id)
	return explain(err, commentPermission, "delete its comment")
}

// Acknowledge gives a comment a thumbs-up.
func (c *Client) Acknowledge(ctx context.Context, id int64) error {
	_, _, err := c.api.Reactions.CreateIssueCommentReaction(ctx, c.owner, c.repo, id, "+1")
	return explain(err, commentPermission, "react to a comment")
}
