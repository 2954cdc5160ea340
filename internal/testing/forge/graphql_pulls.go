package forge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

var notAccessible = graphQLError{"FORBIDDEN", "Resource not accessible by integration"}

func unresolved(what any) graphQLError {
	return graphQLError{"NOT_FOUND", fmt.Sprintf("Could not resolve to '%v'.", what)}
}

func (c *call) queries() object {
	return object{
		"repository": func(args object) any {
			if c.repo = c.f.repos[asText(args["owner"])+"/"+asText(args["name"])]; !c.token.sees(c.repo) {
				return unresolved(args["name"])
			}
			return object{"pullRequest": func(args object) any {
				number, _ := strconv.Atoi(asText(args["number"]))
				switch i := c.repo.issue(number); {
				case i == nil || i.pull == nil:
					return unresolved(number)
				case !c.may("pull-requests:read"):
					return notAccessible
				default:
					return c.repo.pullObject(i)
				}
			}}
		},
		"node": func(args object) any {
			i, t := c.node(args["id"])
			if t == nil || !c.may("pull-requests:read") {
				return unresolved(args["id"])
			}
			return c.repo.threadObject(i.pull, t)
		},
	}
}

// node finds a pull request or one of its threads, and makes its repository the call's.
func (c *call) node(id any) (*issue, *thread) {
	for _, c.repo = range c.f.repos {
		for _, i := range c.repo.issues {
			if i.pull == nil || !c.token.sees(c.repo) {
				continue
			}
			if *nodeID(i.id) == id {
				return i, nil
			}
			if at := slices.IndexFunc(i.pull.threads, func(t *thread) bool { return *nodeID(t.id) == id }); at >= 0 {
				return i, i.pull.threads[at]
			}
		}
	}
	return nil, nil
}

func (c *call) mutations() object {
	// mutation acts on the node that a field of the input names.
	mutation := func(idField, needs string, do func(*issue, *thread, object)) resolver {
		return func(args object) any {
			input, _ := args["input"].(map[string]any)
			i, t := c.node(input[idField])
			switch {
			case i == nil || (t == nil) != (idField == "pullRequestId"):
				return unresolved(input[idField])
			case !c.may("pull-requests:write") || !c.may(needs):
				return notAccessible
			}
			do(i, t, input)
			return object{"clientMutationId": nil}
		}
	}
	draft := func(to bool) resolver {
		return mutation("pullRequestId", "contents:write", func(i *issue, _ *thread, _ object) { c.repo.setDraft(i, c.token.login, to) })
	}
	return object{
		"convertPullRequestToDraft": draft(true), "markPullRequestReadyForReview": draft(false),
		"resolveReviewThread": mutation("threadId", "contents:write", func(_ *issue, t *thread, _ object) { t.resolved = true }),
		"addPullRequestReviewThreadReply": mutation("pullRequestReviewThreadId", "metadata:read", func(i *issue, t *thread, input object) {
			c.repo.reply(i, t, c.token.login, asText(input["body"]))
		}),
	}
}

func (r *Repo) pullObject(i *issue) object {
	p, state := i.pull, strings.ToUpper(i.state())
	if p.mergeSHA != "" {
		state = "MERGED"
	}
	mergeState := sync.OnceValue(func() string { return r.askMergeState(i) })
	return object{
		"id": *nodeID(i.id), "number": i.number, "title": i.Title, "body": i.Body, "state": state, "isDraft": p.draft, "author": actorObject(i.Author),
		"isCrossRepository": p.from != r, "headRefName": p.head, "headRefOid": p.headSHA, "baseRefName": p.base,
		"mergeStateStatus": func(object) any { return mergeState() },
		"mergeable": func(object) any {
			return map[string]string{"UNKNOWN": "UNKNOWN", "DIRTY": "CONFLICTING", "BEHIND": "MERGEABLE", "CLEAN": "MERGEABLE"}[mergeState()]
		},
		"labels":        connection(i.Labels, func(name string) object { return object{"name": name} }),
		"reviews":       connection(p.reviews, r.reviewObject),
		"reviewThreads": connection(p.threads, func(t *thread) object { return r.threadObject(p, t) }),
	}
}

// actorObject names a bot as GraphQL does, without "[bot]".
func actorObject(login string) object {
	if name, bot := strings.CutSuffix(login, "[bot]"); bot {
		return object{"__typename": "Bot", "login": name}
	}
	return object{"__typename": "User", "login": login}
}

// nullable is null for a zero value.
func nullable[T int | time.Time](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// reviewObject shows a pending review to everyone, though GitHub shows it only to its author.
func (r *Repo) reviewObject(v *review) object {
	can := r.role(v.Author).permission()
	return object{
		"fullDatabaseId": strconv.FormatInt(v.id, 10), "author": actorObject(v.Author), "authorCanPushToRepository": can == Write || can == Admin,
		"state": strings.ToUpper(v.State), "body": v.Body, "submittedAt": nullable(v.submitted), "lastEditedAt": nil,
	}
}

func (r *Repo) threadObject(p *pull, t *thread) object {
	at, outdated := r.place(p, t)
	subject := "LINE"
	if at.Line == 0 {
		subject, at.Line = "FILE", 1
	} else if outdated {
		at.StartLine, at.Line = 0, 0
	}
	return object{
		"__typename": "PullRequestReviewThread", "id": *nodeID(t.id), "isResolved": t.resolved, "isOutdated": outdated,
		"diffSide": t.side(), "path": t.Path, "startLine": nullable(at.StartLine), "line": nullable(at.Line), "subjectType": subject,
		"comments": connection(t.comments, func(c *lineComment) object {
			state := "SUBMITTED"
			if c.review.State == pending {
				state = "PENDING"
			}
			return object{
				"fullDatabaseId": strconv.FormatInt(c.id, 10), "author": actorObject(c.review.Author), "state": state, "body": c.body, "diffHunk": t.hunk,
				"publishedAt": nullable(c.review.submitted), "lastEditedAt": nullable(c.edited), "pullRequestReview": r.reviewObject(c.review),
			}
		}),
	}
}
