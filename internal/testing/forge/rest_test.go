package forge_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/testing/forge"
)

func TestRepositoryAndRoles(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	run, step := w.start()
	c := w.client(step.Token)
	repo, response, err := c.Repositories.Get(ctx, "acme", "app")
	w.ok(err)
	w.equal([]any{repo.GetDefaultBranch(), repo.GetCloneURL(), response.Rate.Remaining}, []any{"main", w.repo.URL, 999})
	w.equal(run.Calls(), []string{"GET /repos/acme/app"})

	for role, want := range map[forge.Role]string{forge.Admin: "admin", forge.Maintain: "write", forge.Triage: "read", forge.None: "none"} {
		w.repo.SetRole("bob", role)
		level, _, err := c.Repositories.GetPermissionLevel(ctx, "acme", "app", "bob")
		w.ok(err)
		w.equal([]string{level.GetPermission(), level.GetRoleName()}, []string{want, string(role)})
	}
	_, _, err = c.Repositories.GetPermissionLevel(ctx, "acme", "app", "nobody")
	w.refused(err, 404, "not a user")
	w.forge.CreateRepo("acme/other", nil)
	_, _, err = c.Repositories.Get(ctx, "acme", "other")
	w.refused(err, 404, "Not Found")
	run.Conclude("cancelled")
	_, _, err = c.Repositories.Get(ctx, "acme", "app")
	w.refused(err, 401, "Bad credentials")
}

func TestPullRequests(t *testing.T) {
	w := newWorld(t)
	_, step := w.start()
	for _, from := range []*forge.Repo{w.repo, w.repo.Fork("eve")} {
		from.Commit(from.Owner, "fix", forge.Files{"b.txt": "b"})
		number := w.repo.OpenPull(forge.Pull{Head: "fix", From: from, Labels: []string{"needs work"}})
		expect := func(state, sha string) {
			t.Helper()
			pr, _, err := w.client(step.Token).PullRequests.Get(t.Context(), "acme", "app", number)
			w.ok(err)
			w.equal([]string{pr.GetState(), pr.Head.GetSHA(), pr.Head.GetRef(), pr.Head.Repo.GetFullName(), pr.Base.GetRef()},
				[]string{state, sha, "fix", from.FullName, "main"})
		}
		c := w.clone(step.Token)
		c.git("pull", "--ff-only", "origin", fmt.Sprintf("refs/pull/%d/head", number))
		sha := c.commit("c.txt", from.Owner)
		c.git("push", from.RemoteURL(from.Owner), "HEAD:fix")
		w.equal(w.repo.Tip(fmt.Sprintf("refs/pull/%d/head", number)), sha)
		expect("open", sha)
		from.DeleteBranch("fix")
		expect("closed", sha)
	}
}

func TestComments(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, step := w.start()
	c, number := w.client(step.Token), w.repo.OpenIssue(forge.Issue{})
	var writers sync.WaitGroup
	for range 35 {
		writers.Go(func() {
			if _, _, err := c.Issues.CreateComment(ctx, "acme", "app", number, &github.IssueComment{Body: new("/loop")}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	w.equal(len(w.repo.Queued()), 0)

	list := func(number int, options github.IssueListCommentsOptions) []int {
		comments, response, err := c.Issues.ListComments(ctx, "acme", "app", number, &options)
		w.ok(err)
		return []int{len(comments), response.NextPage}
	}
	w.equal(list(number, github.IssueListCommentsOptions{}), []int{30, 2})
	w.equal(list(number, github.IssueListCommentsOptions{ListOptions: github.ListOptions{Page: 2}}), []int{5, 0})
	w.equal(list(number, github.IssueListCommentsOptions{Since: new(time.Now().Add(time.Hour))}), []int{0, 0})
	w.equal(list(0, github.IssueListCommentsOptions{Since: new(time.Now().Add(-time.Hour)), Sort: new("updated")}), []int{30, 2})

	id, longest := w.repo.Comments(number)[0].ID, strings.Repeat("é", 65536)
	edited, _, err := c.Issues.EditComment(ctx, "acme", "app", id, &github.IssueComment{Body: &longest})
	w.ok(err)
	w.equal([]string{edited.User.GetLogin(), edited.User.GetType()}, []string{forge.ActionsBot, "Bot"})
	_, _, err = c.Issues.EditComment(ctx, "acme", "app", id, &github.IssueComment{Body: new(longest + "!")})
	w.refused(err, 422, "65536")
	for _, status := range []int{201, 200} {
		_, response, err := c.Reactions.CreateIssueCommentReaction(ctx, "acme", "app", id, "eyes")
		w.ok(err)
		w.equal(response.StatusCode, status)
	}
	stored := w.repo.Comments(number)[0]
	w.equal([]any{stored.Body == longest, len(stored.Reactions), stored.Reactions[0].Content}, []any{true, 1, "eyes"})

	_, err = c.Issues.DeleteComment(ctx, "acme", "app", id)
	w.ok(err)
	_, _, err = c.Issues.EditComment(ctx, "acme", "app", id, &github.IssueComment{Body: new("gone")})
	w.refused(err, 404, "Not Found")
}

func TestStatuses(t *testing.T) {
	w := newWorld(t)
	_, step := w.start()
	sha := w.repo.Tip("main")
	set := func(sha, description string) error {
		status := &github.RepoStatus{State: new("success"), Context: new("looptick"), Description: &description}
		_, _, err := w.client(step.Token).Repositories.CreateStatus(t.Context(), "acme", "app", sha, status)
		return err
	}
	w.ok(set(sha, "done ✓"))
	w.refused(set(sha, strings.Repeat("x", 141)), 422, "140")
	w.refused(set(sha, "🎉"), 422, "4-byte")
	w.refused(set(strings.Repeat("a", 40), ""), 422, "No commit found")
	w.equal(w.repo.Statuses(sha), []forge.Status{{State: "success", Context: "looptick", Description: "done ✓"}})
}

func TestTokenPermissions(t *testing.T) {
	for block, want := range map[string][2]bool{ // may comment on an issue, and on a pull request
		"":                                    {false, false},
		"permissions: read-all":               {false, false},
		"permissions: write-all":              {true, true},
		"permissions: {}":                     {false, false},
		"permissions: {issues: write}":        {true, false},
		"permissions: {pull-requests: write}": {false, true},
	} {
		w := newWorld(t)
		w.repo.Commit("ann", "main", forge.Files{loopPath: "on: workflow_dispatch\njobs: {a: {steps: [{uses: ./}]}}\n" + block})
		w.repo.Commit("ann", "fix", forge.Files{"b.txt": "b"})
		_, step := w.start()
		for i, number := range []int{w.repo.OpenIssue(forge.Issue{}), w.repo.OpenPull(forge.Pull{Head: "fix"})} {
			_, _, err := w.client(step.Token).Issues.CreateComment(t.Context(), "acme", "app", number, &github.IssueComment{Body: new("hi")})
			if want[i] {
				w.ok(err)
			} else {
				w.refused(err, 403, "Resource not accessible by integration")
			}
		}
	}
}

func TestSearch(t *testing.T) {
	w := newWorld(t)
	w.repo.OpenIssue(forge.Issue{Labels: []string{"bug", "help wanted"}})
	w.repo.Close(w.repo.OpenIssue(forge.Issue{Labels: []string{"bug"}}))
	w.repo.OpenPull(forge.Pull{Head: "main", Labels: []string{"bug"}})
	w.forge.CreateRepo("acme/other", nil).OpenIssue(forge.Issue{})
	for query, want := range map[string]int{
		"is:issue": 3, "repo:acme/app is:issue": 2, "is:open label:Bug": 2, "is:pr is:closed": 0, `label:"help wanted"`: 1,
	} {
		found, _, err := w.client(w.forge.PersonalToken("acme")).Search.Issues(t.Context(), query, nil)
		w.ok(err)
		w.equal([]any{query, found.GetTotal(), len(found.Issues)}, []any{query, want, want})
	}
}

func TestFaultsAndLimits(t *testing.T) {
	const posts = "POST /repos/*/*/issues/*/comments"
	w := newWorld(t)
	_, step := w.start()
	number := w.repo.OpenIssue(forge.Issue{})
	post := func() error {
		_, _, err := w.client(step.Token).Issues.CreateComment(t.Context(), "acme", "app", number, &github.IssueComment{Body: new("hi")})
		return err
	}
	w.forge.Fail(posts, forge.Fault{Status: 503, Times: 2})
	w.forge.Fail("* /**", forge.Fault{Status: 502, Applied: true})
	w.refused(post(), 503, "")
	w.refused(post(), 503, "")
	w.refused(post(), 502, "")
	w.forge.Before(posts, func() { w.repo.Comment(number, "ann", "first") })
	w.ok(post())
	comments := w.repo.Comments(number)
	w.equal([]any{len(comments), comments[1].Author}, []any{3, "ann"})

	w.forge.Fail(posts, forge.Fault{Status: 429, RetryAfter: time.Second})
	w.refused(post(), 429, "secondary rate limit")
	w.forge.Fail(posts, forge.Fault{Status: 403, RetryAfter: time.Minute})
	secondary, ok := errors.AsType[*github.AbuseRateLimitError](post())
	w.equal(ok && secondary.GetRetryAfter() == time.Minute, true)
	w.repo.SetRateLimit(1, time.Hour)
	w.ok(post())
	_, ok = errors.AsType[*github.RateLimitError](post())
	w.equal(ok, true)
	w.repo.SetRateLimit(0, 0)
	w.ok(post())
}
