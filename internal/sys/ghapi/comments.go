package ghapi

import (
	"context"
	"path"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// commentPermission names two permissions. Lacks adds the outer backticks.
const commentPermission = "pull-requests: write` and `issues: write"

// A Comment is a comment on an issue or a pull request.
type Comment struct {
	ID      int64
	Issue   int
	Author  string
	Bot     bool
	Body    string
	Written time.Time
	Edited  bool
}

func commentOf(c *gh.IssueComment) Comment {
	issue, _ := strconv.Atoi(path.Base(c.GetIssueURL()))
	return Comment{
		ID: c.GetID(), Issue: issue, Author: c.GetUser().GetLogin(), Bot: IsBot(c.GetUser().GetLogin(), c.GetUser().GetType()), Body: c.GetBody(),
		Written: c.GetCreatedAt().Time, Edited: c.GetUpdatedAt().After(c.GetCreatedAt().Time),
	}
}

// WorkflowBot is the author of whatever a workflow's own token does.
const WorkflowBot = "github-actions[bot]"

// IsBot reports whether an account of that name and type is an App, or a workflow's token.
func IsBot(login, kind string) bool { return kind == "Bot" || strings.HasSuffix(login, "[bot]") }

// Everywhere stands for all of a repository's issues and pull requests.
const Everywhere = 0

// Comments calls visit for each comment on an issue, oldest first, and returns those that it accepts.
// A non-zero since skips comments that were last edited before then.
func (c *Client) Comments(ctx context.Context, issue int, since time.Time, visit func(Comment) bool) ([]Comment, error) {
	opts := &gh.IssueListCommentsOptions{ListOptions: gh.ListOptions{PerPage: 100}}
	if !since.IsZero() {
		opts.Since = &since
	}
	if issue == Everywhere {
		opts.Sort, opts.Direction = new("created"), new("asc")
	}
	var found []Comment
	for {
		page, resp, err := c.api.Issues.ListComments(ctx, c.owner, c.repo, issue, opts)
		if err != nil {
			return nil, explain(err, commentPermission, "read comments")
		}
		for _, listed := range page {
			if comment := commentOf(listed); visit(comment) {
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
