package ghapi

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// A Review is a review, or one comment in a thread. A comment has its own ID, and the Writer and State
// of its review.
type Review struct {
	ID              int64
	Author          string // Author ends in "[bot]" for a bot, and is "" for a deleted account.
	Bot, Writer     bool   // Writer says that the author may push to the repository.
	State, Body     string // State is APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED.
	Written, Edited time.Time
}

// A Thread is the conversation about some lines of a pull request, or about a file.
type Thread struct {
	ID                         string
	Resolved, Outdated, OnBase bool // OnBase says that the lines are those from before the change.
	Path                       string
	// Line is the last line, or 0 if the thread is outdated or about the whole file. StartLine is the
	// first, which may be the same.
	StartLine, Line int
	Hunk            string // Hunk is the diff as the first comment's author saw it.
	Comments        []Review
}

// pending is the state of a review, and of its comments, until it is submitted.
const pending = "PENDING"

const commentsFragment = `
fragment comments on PullRequestReviewCommentConnection {
  pageInfo { hasNextPage endCursor }
  nodes {
    fullDatabaseId author { __typename login } state body diffHunk publishedAt lastEditedAt
    pullRequestReview { authorCanPushToRepository state submittedAt }
  }
}`

const commentsQuery = `query($id: ID!, $comments: String) {
  node(id: $id) { ... on PullRequestReviewThread { comments(first: 100, after: $comments) { ...comments } } }
}` + commentsFragment

type actor struct {
	Type  string `json:"__typename"`
	Login string
}

// login returns the name as the REST API spells it.
func (a actor) login() string {
	if a.Type == "Bot" {
		return strings.TrimSuffix(a.Login, "[bot]") + "[bot]"
	}
	return a.Login
}

type reviewNode struct {
	FullDatabaseID            int64 `json:",string"`
	Author                    actor
	AuthorCanPushToRepository bool
	State, Body               string
	SubmittedAt, LastEditedAt time.Time
}

func (n reviewNode) review() Review {
	return Review{
		ID: n.FullDatabaseID, Author: n.Author.login(), Bot: IsBot(n.Author.Login, n.Author.Type), Writer: n.AuthorCanPushToRepository,
		State: n.State, Body: n.Body, Written: n.SubmittedAt, Edited: n.LastEditedAt,
	}
}

type commentNode struct {
	reviewNode
	DiffHunk          string
	PublishedAt       time.Time
	PullRequestReview reviewNode
}

func (n commentNode) comment() Review {
	r, of := n.review(), n.PullRequestReview
	r.Writer, r.State, r.Written = of.AuthorCanPushToRepository, of.State, n.PublishedAt
	if of.SubmittedAt.After(r.Written) { // Nobody else could read it before.
		r.Written = of.SubmittedAt
	}
	return r
}

type threadNode struct {
	ID, DiffSide, Path, SubjectType string
	IsResolved, IsOutdated          bool
	StartLine, Line                 int
	Comments                        connection[commentNode]
}

// thread returns a thread with all its published comments.
func (c *Client) thread(ctx context.Context, n threadNode) (Thread, error) {
	t := Thread{ID: n.ID, Resolved: n.IsResolved, Outdated: n.IsOutdated, OnBase: n.DiffSide == "LEFT", Path: n.Path}
	if !n.IsOutdated && n.SubjectType != "FILE" {
		t.StartLine, t.Line = cmp.Or(n.StartLine, n.Line), n.Line
	}
	for page := n.Comments; ; {
		for _, comment := range page.Nodes {
			if comment.State != pending {
				t.Hunk, t.Comments = cmp.Or(t.Hunk, comment.DiffHunk), append(t.Comments, comment.comment())
			}
		}
		if !page.PageInfo.HasNextPage {
			return t, nil
		}
		var data struct{ Node threadNode }
		if err := graphQL(ctx, c.api, commentsQuery, variables{ID: n.ID, Comments: page.PageInfo.EndCursor}, &data); err != nil {
			return Thread{}, explain(err, pullPermission, "read a review thread")
		}
		page = data.Node.Comments
	}
}

// ReplyInThread adds a comment to a thread. The comment may exist even after an error.
func (c *Client) ReplyInThread(ctx context.Context, thread, body string) error {
	const mutation = `mutation($id: ID!, $body: String!) { addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) { clientMutationId } }`
	err := graphQL(context.WithValue(ctx, once{}, true), c.mutations, mutation, variables{ID: thread, Body: body}, nil)
	return explain(err, pullPermission, "reply to a review")
}

// ResolveThread marks a thread as resolved.
func (c *Client) ResolveThread(ctx context.Context, thread string) error {
	const mutation = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }`
	return explain(graphQL(ctx, c.mutations, mutation, variables{ID: thread}, nil), pullPermission, "resolve a review thread")
}
