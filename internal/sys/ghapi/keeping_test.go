package ghapi_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v4"

	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/testing/forge"
)

const twoJobs = `name: CI
on: {pull_request: , push: {branches: [main]}}
jobs:
  lint: {steps: [{run: "true"}]}
  test:
    steps:
      - run: echo preparing
      - name: Test
        run: sh test.sh
      - run: echo never
`

const failsOnce = `[ "$GITHUB_RUN_ATTEMPT" = 1 ] || exit 0
printf '::group::cases\n\033[31mFAIL\033[0m add\n::endgroup::\n::error file=a.txt,line=2::want 2\n'
exit 3
`

// A kept is a pull request on the test forge, as an App sees it.
type kept struct {
	*testing.T
	*ghapi.Client
	forge  *forge.Forge
	repo   *forge.Repo
	app    *forge.App
	number int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKept(t *testing.T) kept {
	t.Parallel()
	k := kept{T: t, forge: forge.New(t)}
	k.repo = k.forge.CreateRepo("acme/app", forge.Files{".github/workflows/ci.yml": twoJobs, "test.sh": failsOnce, "a.txt": "1\n2\n3\n"})
	k.repo.SetRole("ann", forge.Write)
	k.repo.Commit("ann", "fix", forge.Files{"a.txt": "1\ntwo\n3\nfour\n"})
	k.number = k.repo.OpenPull(forge.Pull{Author: "dependabot[bot]", Head: "fix", Labels: []string{"deps"}})
	k.app = k.forge.CreateApp("looptick")
	app := must(ghapi.NewApp(k.forge.APIURL, k.app.ID, must(jwt.ParseRSAPrivateKeyFromPEM(k.app.PEM)), http.DefaultTransport))
	in := app.Installation(k.app.Install("acme", k.repo).ID)
	k.Client = must(in.Access(must(in.Repositories(t.Context()))[0].ID).Client("acme/app"))
	return k
}

func (k kept) equal(got, want any) {
	k.Helper()
	if !reflect.DeepEqual(got, want) {
		k.Errorf("got %#v\nwant %#v", got, want)
	}
}

func (k kept) state() ghapi.PullState { return must(k.PullState(k.Context(), k.number)) }

func TestThreads(t *testing.T) {
	k, ctx := newKept(t), t.Context()
	k.repo.Review(k.number, forge.Review{Author: "ann", State: "changes_requested", Body: "Nearly.", Lines: []forge.LineComment{
		{Path: "a.txt", Line: 2, Body: "Digits."}, {Path: "a.txt", StartLine: 3, Line: 4, Body: "These."}, {Path: "a.txt", Body: "Rename."}, {Path: "a.txt", Line: 2, OnBase: true, Body: "Why?"},
	}})
	k.repo.Review(k.number, forge.Review{Author: "ann", State: "pending", Lines: []forge.LineComment{{Path: "a.txt", Line: 1, Body: "Unsent."}}})
	k.repo.Reply(k.number, 2, "linter[bot]", "Agreed.")
	k.repo.EditLineComment(k.number, 3, "ann", "Move.")
	k.repo.Commit("ann", "fix", forge.Files{"a.txt": "0\n1\n2\n3\nfour\n"})
	show := func(s ghapi.PullState) (lines []string) {
		for _, t := range s.Threads {
			line := fmt.Sprintf("%d-%d resolved=%t outdated=%t base=%t", t.StartLine, t.Line, t.Resolved, t.Outdated, t.OnBase)
			for _, c := range t.Comments {
				k.equal(c.ID > 1<<32 && !c.Written.IsZero(), true)
				line += fmt.Sprintf(" | %s bot=%t writer=%t edited=%t %s %s", c.Author, c.Bot, c.Writer, !c.Edited.IsZero(), c.State, c.Body)
			}
			lines = append(lines, line)
		}
		return lines
	}
	before := len(k.forge.Calls())
	s := k.state()
	k.equal(k.forge.Calls()[before:], []string{"POST /graphql"})
	k.equal(s.Pull, must(k.Pull(ctx, k.number)))
	k.equal([]any{s.Author, s.Labels, len(s.Reviews), s.Reviews[0].Body, s.Threads[0].Hunk}, []any{"dependabot[bot]", []string{"deps"}, 2, "Nearly.", "@@ -1,3 +1,4 @@\n 1\n-2\n+two"})
	k.equal(show(s), []string{
		"0-0 resolved=false outdated=true base=false | ann bot=false writer=true edited=false CHANGES_REQUESTED Digits.",
		"4-5 resolved=false outdated=false base=false | ann bot=false writer=true edited=false CHANGES_REQUESTED These. | linter[bot] bot=true writer=false edited=false COMMENTED Agreed.",
		"0-0 resolved=false outdated=false base=false | ann bot=false writer=true edited=true CHANGES_REQUESTED Move.",
		"2-2 resolved=false outdated=false base=true | ann bot=false writer=true edited=false CHANGES_REQUESTED Why?",
	})
	k.equal(slices.ContainsFunc(k.app.Minted(), func(m forge.Mint) bool { return m.Permissions["contents"] == "write" }), false)

	k.forge.Fail("POST /graphql", forge.Fault{Status: 502, Applied: true})
	k.equal(k.ReplyInThread(ctx, s.Threads[0].ID, `Done: "$x" }`) != nil, true)
	k.equal(k.ResolveThread(ctx, s.Threads[0].ID), nil)
	k.equal(show(k.state())[0], `0-0 resolved=true outdated=true base=false | ann bot=false writer=true edited=false CHANGES_REQUESTED Digits. | looptick[bot] bot=true writer=false edited=false COMMENTED Done: "$x" }`)
	_, err := k.PullState(ctx, 99)
	k.equal([]bool{errors.Is(err, ghapi.ErrNotFound), errors.Is(k.ResolveThread(ctx, "gone"), ghapi.ErrNotFound)}, []bool{true, true})
	k.equal([]any{k.SetDraft(ctx, k.number, true), k.repo.Pulls()[0].Draft, k.SetDraft(ctx, k.number, false), k.repo.Pulls()[0].Draft}, []any{nil, true, nil, false})
}

func TestLongLists(t *testing.T) {
	k := newKept(t)
	k.repo.Review(k.number, forge.Review{Author: "ann", State: "commented", Lines: slices.Repeat([]forge.LineComment{{Path: "a.txt"}}, 101)})
	for range 200 {
		k.repo.Reply(k.number, 101, "ann", "More.")
	}
	s := k.state()
	k.equal([]int{len(s.Threads), len(s.Reviews), len(s.Threads[100].Comments)}, []int{101, 201, 201})
}

func TestMergeable(t *testing.T) {
	k := newKept(t)
	twice := func() []ghapi.Mergeable { return []ghapi.Mergeable{k.state().Mergeable, k.state().Mergeable} }
	k.repo.Commit("ann", "main", forge.Files{"b.txt": "b\n"})
	k.equal(twice(), []ghapi.Mergeable{ghapi.MergeUnknown, ghapi.MergeClean})
	k.repo.RequireUpToDate(true)
	k.equal(k.state().Mergeable, ghapi.MergeBehind)
	k.repo.Commit("ann", "main", forge.Files{"a.txt": "1\nzwei\n3\n"})
	k.equal(twice(), []ghapi.Mergeable{ghapi.MergeUnknown, ghapi.MergeConflict})
	k.equal(must(k.RunsAt(t.Context(), k.repo.Commit("ann", "fix", forge.Files{"c.txt": "c\n"}))), []ghapi.CIRun(nil))
}

func TestLabelerAndOpenPulls(t *testing.T) {
	k, ctx := newKept(t), t.Context()
	k.repo.Unlabel(k.number, "bob", "deps")
	k.repo.Label(k.number, "ann", "deps")
	k.equal([]string{must(k.Labeler(ctx, k.number, "Deps")), must(k.Labeler(ctx, k.number, "other"))}, []string{"ann", ""})
	k.equal(must(k.OpenPulls(ctx)), []ghapi.Pull{k.state().Pull})
	k.repo.Close(k.number)
	k.equal(len(must(k.OpenPulls(ctx))), 0)
}

func TestRedCI(t *testing.T) {
	k, ctx, env := newKept(t), t.Context(), []string{"PATH=" + os.Getenv("PATH")}
	k.repo.NextRun().Execute(env)
	run := must(k.RunsAt(ctx, k.repo.Tip("fix")))[0]
	k.equal([]any{run.Name, run.File, run.Event, run.Branch, run.Conclusion, run.Attempt, run.Fork}, []any{"CI", "ci.yml", "pull_request", "fix", "failure", 1, false})
	jobs := must(k.Failures(ctx, run.ID))
	k.equal(jobs, []ghapi.FailedJob{{
		Name: "test", Step: "Test", URL: jobs[0].URL, Annotations: []string{"a.txt:2: want 2"},
		Log: "Run sh test.sh\ncases\nFAIL add\nError: want 2\nError: Process completed with exit code 3.",
	}})

	k.app.Lack("checks")
	k.app.RevokeTokens()
	k.repo.KeepLogs(false)
	k.equal(must(k.Failures(ctx, run.ID)), []ghapi.FailedJob{{Name: "test", Step: "Test", URL: jobs[0].URL}})

	k.equal(k.RerunFailed(ctx, run.ID), nil)
	k.equal(strings.Contains(k.RerunFailed(ctx, run.ID).Error(), "already running"), true)
	k.equal(strings.Count(k.repo.NextRun().Execute(env), "runner version"), 1)
	run = must(k.CIRun(ctx, run.ID))
	k.equal([]any{run.Conclusion, run.Attempt}, []any{"success", 2})

	// Neither a cancelled run nor that of a fork's branch speaks for the base.
	k.equal(must(k.LastRunOn(ctx, run.WorkflowID, "main")), ghapi.CIRun{})
	red := k.repo.Commit("ann", "main", forge.Files{"b.txt": "1"})
	k.repo.NextRun().Conclude("failure")
	k.repo.Commit("ann", "main", forge.Files{"b.txt": "2"})
	k.repo.NextRun().Conclude("cancelled")
	fork := k.repo.Fork("stranger")
	fork.Commit("stranger", "main", forge.Files{"c.txt": "c"})
	k.repo.OpenPull(forge.Pull{From: fork, Head: "main"})
	k.repo.NextRun().Conclude("success")
	k.equal(must(k.LastRunOn(ctx, run.WorkflowID, "main")).Commit, red)
}
