package ghapi

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// Mergeable says how a pull request stands to its base.
type Mergeable string

// GitHub works this out only when it is asked, so the first answer after a change is often MergeUnknown.
const (
	MergeUnknown  Mergeable = ""
	MergeClean    Mergeable = "clean"  // Checks or reviews may still block the merge.
	MergeBehind   Mergeable = "behind" // A rule wants the branch up to date, and it is not.
	MergeConflict Mergeable = "conflict"
)

// A PullState is a pull request with its reviews and their threads, oldest first.
type PullState struct {
	Pull
	Mergeable Mergeable
	Threads   []Thread
	Reviews   []Review
}

const pullStateQuery = `query($owner: String!, $name: String!, $number: Int!, $threads: String, $reviews: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    number state isCrossRepository headRefName headRefOid baseRefName mergeable mergeStateStatus
    author { __typename login }
    labels(first: 100) { nodes { name } }
    reviews(first: 100, after: $reviews) {
      pageInfo { hasNextPage endCursor }
      nodes { fullDatabaseId author { __typename login } authorCanPushToRepository state body submittedAt lastEditedAt }
    }
    reviewThreads(first: 100, after: $threads) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved isOutdated diffSide path startLine line subjectType comments(first: 100) { ...comments } }
    }
  } }
}` + commentsFragment

type pullNode struct {
	Number                               int
	IsCrossRepository                    bool
	HeadRefName, HeadRefOid, BaseRefName string
	State, Mergeable, MergeStateStatus   string
	Author                               actor
	Labels                               connection[struct{ Name string }]
	Reviews                              connection[reviewNode]
	ReviewThreads                        connection[threadNode]
}

func (n pullNode) pull() Pull {
	p := Pull{
		Number: n.Number, Open: n.State == "OPEN", Merged: n.State == "MERGED", Fork: n.IsCrossRepository,
		Branch: n.HeadRefName, Head: n.HeadRefOid, Base: n.BaseRefName, Author: n.Author.login(),
	}
	for _, label := range n.Labels.Nodes {
		p.Labels = append(p.Labels, label.Name)
	}
	return p
}

func (n pullNode) mergeable() Mergeable {
	switch {
	case n.Mergeable == "CONFLICTING":
		return MergeConflict
	case n.Mergeable != "MERGEABLE":
		return MergeUnknown
	case n.MergeStateStatus == "BEHIND":
		return MergeBehind
	}
	return MergeClean
}

// PullState returns a pull request's present state. It takes one call, unless a list has more than 100
// entries. What a reviewer has not yet submitted is left out.
func (c *Client) PullState(ctx context.Context, number int) (state PullState, err error) {
	for vars := (variables{Owner: c.owner, Name: c.repo, Number: number}); ; {
		var data struct {
			Repository struct{ PullRequest pullNode }
		}
		if err := graphQL(ctx, c.api, pullStateQuery, vars, &data); err != nil {
			return PullState{}, explain(err, pullPermission, "read the pull request")
		}
		n := data.Repository.PullRequest
		state.Pull, state.Mergeable = n.pull(), n.mergeable()
		for _, review := range n.Reviews.Nodes {
			if review.State != pending {
				state.Reviews = append(state.Reviews, review.review())
			}
		}
		for _, node := range n.ReviewThreads.Nodes {
			thread, err := c.thread(ctx, node)
			if err != nil {
				return PullState{}, err
			}
			if len(thread.Comments) > 0 {
				state.Threads = append(state.Threads, thread)
			}
		}
		if !n.Reviews.PageInfo.HasNextPage && !n.ReviewThreads.PageInfo.HasNextPage {
			return state, nil
		}
		// A list that has ended gives an empty page with no cursor, and has to stay at its end.
		vars.Reviews = cmp.Or(n.Reviews.PageInfo.EndCursor, vars.Reviews)
		vars.Threads = cmp.Or(n.ReviewThreads.PageInfo.EndCursor, vars.Threads)
	}
}

// OpenPulls returns the open pull requests, newest first.
func (c *Client) OpenPulls(ctx context.Context) (open []Pull, err error) {
	list, err := everyPage(func(page *gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.List(ctx, c.owner, c.repo, &gh.PullRequestListOptions{State: "open", ListOptions: *page})
	})
	for _, pr := range list {
		open = append(open, c.pullOf(pr))
	}
	return open, explain(err, pullPermission, "list pull requests")
}

// Labeler returns who last added a label to a pull request, or "" if nobody has.
func (c *Client) Labeler(ctx context.Context, number int, label string) (string, error) {
	login, _, err := c.LastLabelled(ctx, number, []string{label})
	return login, err
}

// LastLabelled returns who last added one of some labels to an issue or a pull request, and when.
func (c *Client) LastLabelled(ctx context.Context, number int, labels []string) (login string, at time.Time, err error) {
	events, err := everyPage(func(page *gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
		return c.api.Issues.ListIssueEvents(ctx, c.owner, c.repo, number, page)
	})
	for _, event := range slices.Backward(events) {
		if event.GetEvent() == "labeled" && slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(event.GetLabel().GetName(), label) }) {
			return event.GetActor().GetLogin(), event.GetCreatedAt().Time, nil
		}
	}
	return "", at, explain(err, pullPermission, "see who added a label")
}
