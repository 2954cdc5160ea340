package forge_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/testing/forge"
)

func TestIssuesAPI(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, step := w.start()
	c := w.client(step.Token)
	create := func(c *github.Client, assignee string) (*github.Issue, error) {
		i, _, err := c.Issues.Create(ctx, "acme", "app", &github.IssueRequest{Title: new("Stuck"), Labels: &[]string{"help"}, Assignees: &[]string{assignee}})
		return i, err
	}
	_, err := create(c, "nobody")
	w.refused(err, 422, "assignees")
	made, err := create(c, "ann")
	w.ok(err)
	w.equal([]any{made.GetNumber(), made.Assignee.GetLogin(), made.Labels[0].GetName()}, []any{1, "ann", "help"})
	w.repo.SetRole("bob", forge.Read)
	made, err = create(w.client(w.forge.PersonalToken("bob")), "nobody")
	w.ok(err)
	w.equal(len(made.Labels)+len(made.Assignees), 0)
	w.repo.OpenPull(forge.Pull{Head: "main"})

	_, _, err = c.Issues.Edit(ctx, "acme", "app", 1, &github.IssueRequest{Body: new("Why"), State: new("closed"), StateReason: new("not_planned")})
	w.ok(err)
	got, _, err := c.Issues.Get(ctx, "acme", "app", 1)
	w.ok(err)
	w.equal([]string{got.GetTitle(), got.GetBody(), got.GetStateReason(), got.ClosedBy.GetLogin()}, []string{"Stuck", "Why", "not_planned", forge.ActionsBot})
	list := func(options github.IssueListByRepoOptions) (numbers []int) {
		issues, _, err := c.Issues.ListByRepo(ctx, "acme", "app", &options)
		w.ok(err)
		for _, i := range issues {
			numbers = append(numbers, i.GetNumber())
		}
		return numbers
	}
	w.equal(list(github.IssueListByRepoOptions{}), []int{3, 2})
	w.equal(list(github.IssueListByRepoOptions{State: "all", Creator: forge.ActionsBot, Labels: []string{"help"}}), []int{1})
	w.equal(list(github.IssueListByRepoOptions{State: "all", Direction: "asc", ListOptions: github.ListOptions{PerPage: 2, Page: 2}}), []int{3})
	w.equal(len(list(github.IssueListByRepoOptions{Since: time.Now().Add(time.Hour), Sort: "updated"})), 0)

	id := w.repo.Comment(1, "ann", "hi")
	_, _, err = c.Reactions.CreateIssueCommentReaction(ctx, "acme", "app", id, "eyes")
	w.ok(err)
	reactions, _, err := c.Reactions.ListIssueCommentReactions(ctx, "acme", "app", id, nil)
	w.ok(err)
	w.equal([]string{reactions[0].GetContent(), reactions[0].User.GetLogin()}, []string{"eyes", forge.ActionsBot})

	w.repo.AllowIssues(false)
	_, err = create(c, "ann")
	w.refused(err, 410, "disabled")
	_, _, err = c.Issues.Get(ctx, "acme", "app", 1)
	w.refused(err, 410, "disabled")
	w.equal(list(github.IssueListByRepoOptions{}), []int{3})
}

func TestPullsAPI(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.repo.Commit("ann", "main", forge.Files{".github/workflows/ci.yml": "on: pull_request\n"})
	_, step := w.start()
	pulls := w.client(step.Token).PullRequests
	create := func() error {
		_, _, err := pulls.Create(ctx, "acme", "app", &github.NewPullRequest{Title: new("Fix"), Head: new("fix"), Base: new("main")})
		return err
	}
	w.refused(create(), 422, "Field:head")
	w.repo.SetBranch("fix", "main")
	w.refused(create(), 422, "No commits between main and fix")
	w.repo.Commit("ann", "fix", forge.Files{"b.txt": "b"})
	w.repo.AllowActionsPulls(false)
	w.refused(create(), 403, "GitHub Actions is not permitted to create or approve pull requests")
	w.repo.AllowActionsPulls(true)
	w.ok(create())
	w.refused(create(), 422, "A pull request already exists for acme:fix")
	w.equal([]any{len(w.repo.Queued()), w.repo.Runs()[1].Conclusion()}, []any{0, "action_required"})

	w.repo.OpenIssue(forge.Issue{})
	w.repo.OpenIssue(forge.Issue{})
	_, _, err := pulls.Edit(ctx, "acme", "app", 1, &github.PullRequest{Body: new("Closes #2, not `fixes #3`.\n\n```\nfixes #3\n```")})
	w.ok(err)
	w.repo.Commit("ann", "main", forge.Files{"c.txt": "c"})
	sha := w.repo.Merge(1, forge.Merge{By: "ann", Squash: true, DeleteBranch: true})
	w.equal([]any{w.repo.Tip("main"), w.repo.Tip("main^2"), w.repo.Tip("fix"), len(w.repo.Files("main", "b.txt", "c.txt"))}, []any{sha, "", "", 2})
	issues := w.repo.Issues()
	w.equal([]string{issues[0].StateReason, issues[0].ClosedBy, issues[1].State}, []string{"completed", "ann", "open"})
	for filter, want := range map[github.PullRequestListOptions]int{{}: 0, {State: "all", Head: "acme:fix"}: 1, {State: "all", Head: "acme:other"}: 0} {
		found, _, err := pulls.List(ctx, "acme", "app", &filter)
		w.ok(err)
		w.equal([]any{filter, len(found)}, []any{filter, want})
	}
	pr, _, err := pulls.Get(ctx, "acme", "app", 1)
	w.ok(err)
	w.equal([]any{pr.GetMerged(), pr.GetMergeCommitSHA(), pr.MergedBy.GetLogin()}, []any{true, sha, "ann"})
	_, _, err = pulls.Edit(ctx, "acme", "app", 1, &github.PullRequest{State: new("open")})
	w.refused(err, 422, "state cannot be changed")
}

// describe puts what matters of an event's payload on one line.
func (w *world) describe(name string, data []byte) string {
	parsed, err := github.ParseWebHook(name, data)
	w.ok(err)
	switch e := parsed.(type) {
	case *github.IssuesEvent:
		return strings.TrimSpace(fmt.Sprintln(name, e.GetAction(), e.Sender.GetLogin(), e.Issue.GetBody(), e.Label.GetName()))
	case *github.PullRequestEvent:
		return fmt.Sprint(name, " ", e.GetAction(), " merged=", e.PullRequest.GetMerged())
	case *github.PushEvent:
		return fmt.Sprintf("push %s created=%t deleted=%t commits=%d", e.GetRef(), e.GetCreated(), e.GetDeleted(), len(e.Commits))
	case interface{ GetAction() string }:
		return name + " " + e.GetAction()
	}
	return name
}

func TestPeoplesActs(t *testing.T) {
	w := newWorld(t)
	w.repo.LoseEvent("push")
	w.repo.Commit("ann", "main", forge.Files{loopPath: `on:
  issues: {types: [labeled, closed]}
  pull_request: {types: [opened, synchronize, closed], branches: [main]}
  push: {branches: ['**', '!quiet/*']}
jobs: {a: {steps: [{uses: ./}]}}
`})
	number := w.repo.OpenIssue(forge.Issue{Body: "first"})
	w.repo.Label(number, "ann", "loop")
	w.repo.Label(number, "ann", "loop")
	w.repo.Label(number, forge.ActionsBot, "other")
	w.repo.EditIssue(number, "ann", "", "second")
	w.repo.Commit("ann", "quiet/a", forge.Files{"b.txt": "a"})
	w.repo.Commit("ann", "fix", forge.Files{"b.txt": "b"})
	w.repo.OpenPull(forge.Pull{Head: "fix", Base: "quiet/a"})
	pr := w.repo.OpenPull(forge.Pull{Head: "fix", Body: "fixes: #1"})
	w.repo.Commit("ann", "fix", forge.Files{"b.txt": "c"})
	w.repo.Merge(pr, forge.Merge{By: "bob", DeleteBranch: true})

	var got []string
	for _, run := range w.repo.Queued() {
		step := run.Start(forge.Runner{Action: w.action})
		data, err := os.ReadFile(step.Getenv("GITHUB_EVENT_PATH"))
		w.ok(err)
		got = append(got, w.describe(run.Event, data)+" on "+run.Branch)
	}
	w.equal(got, []string{
		"issues labeled ann first loop on main",
		"push refs/heads/fix created=true deleted=false commits=1 on fix",
		"pull_request opened merged=false on 3/merge",
		"push refs/heads/fix created=false deleted=false commits=1 on fix",
		"pull_request synchronize merged=false on 3/merge",
		"pull_request closed merged=true on main",
		"push refs/heads/main created=false deleted=false commits=3 on main",
		"issues closed bob second on main",
		"push refs/heads/fix created=false deleted=true commits=0 on main",
	})
}
