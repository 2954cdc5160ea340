package forge_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/testing/forge"
)

func TestWhatStartsARun(t *testing.T) {
	w := newWorld(t)
	_, step := w.start()
	number := w.repo.OpenIssue(forge.Issue{})
	id := w.repo.Comment(number, "ann", "thanks")
	w.equal(w.repo.Runs()[1].Conclusion(), "skipped")
	w.repo.EditComment(id, "ann", "/loop")
	w.repo.DeleteComment(id)
	w.repo.Comment(number, "other[bot]", "try /LOOP")
	_, _, err := w.client(w.forge.PersonalToken("ann")).Issues.CreateComment(t.Context(), "acme", "app", number, &github.IssueComment{Body: new("/loop")})
	w.ok(err)
	w.repo.FireCron("0 0 * * *")
	w.repo.FireCron()

	w.repo.Commit("ann", "main", forge.Files{".github/workflows/ci.yaml": "on:\n  workflow_dispatch:\n  push: {branches: main, paths: ['**.go']}\n"})
	w.repo.Commit("ann", "side", forge.Files{"a.go": "1"})
	w.repo.Commit("bob", "main", forge.Files{"a.go": "2"})
	c := w.clone(step.Token)
	c.commit("a.go", "3")
	c.git("push")
	w.repo.Dispatch("ann", "ci.yaml", "side", nil)

	var got []string
	for _, run := range w.repo.Queued() {
		got = append(got, run.Event+" "+run.Actor)
	}
	w.equal(got, []string{"issue_comment other[bot]", "issue_comment ann", "schedule acme", "push bob", "workflow_dispatch ann"})
}

func TestActionsAPI(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	sha := w.repo.Commit("ann", "main", forge.Files{".github/workflows/ci.yml": "on: [pull_request]\n"})
	_, step := w.start()
	actions := w.client(step.Token).Actions
	dispatch := func(file, ref, input string) error {
		_, err := actions.CreateWorkflowDispatchEventByFileName(ctx, "acme", "app", file,
			github.CreateWorkflowDispatchEventRequest{Ref: ref, Inputs: map[string]any{input: "deps#3@17"}})
		return err
	}
	w.refused(dispatch("absent.yml", "main", "loop"), 404, "Not Found")
	w.refused(dispatch("ci.yml", "main", "loop"), 422, "does not have 'workflow_dispatch' trigger")
	w.refused(dispatch("loop.yml", sha, "loop"), 422, "No ref found")
	w.refused(dispatch("loop.yml", "main", "other"), 422, "Unexpected inputs")
	w.repo.DisableWorkflow("loop.yml")
	w.refused(dispatch("loop.yml", "main", "loop"), 422, "disabled")
	_, err := actions.EnableWorkflowByFileName(ctx, "acme", "app", "loop.yml")
	w.ok(err)
	w.ok(dispatch("loop.yml", "main", "loop"))
	run := w.repo.NextRun()
	w.equal(run.Inputs, map[string]string{"loop": "deps#3@17"})

	expect := func(status, conclusion string, attempt int) int64 {
		t.Helper()
		got, _, err := actions.GetWorkflowRunByID(ctx, "acme", "app", run.ID)
		w.ok(err)
		w.equal([]any{got.GetStatus(), got.GetConclusion(), got.GetRunAttempt()}, []any{status, conclusion, attempt})
		jobs, _, err := actions.ListWorkflowJobs(ctx, "acme", "app", run.ID, nil)
		w.ok(err)
		w.equal([]string{jobs.Jobs[0].GetName(), jobs.Jobs[0].GetConclusion()}, []string{"tick", conclusion})
		return got.GetWorkflowID()
	}
	expect("queued", "", 1)
	run.Conclude("timed_out")
	expect("completed", "timed_out", 1)
	run.Rerun()
	w.equal(run.Start(forge.Runner{Action: w.action}).Getenv("GITHUB_RUN_ATTEMPT"), "2")
	workflowID := expect("in_progress", "", 2)

	w.repo.FireCron()
	for filter, want := range map[github.ListWorkflowRunsOptions]int{
		{HeadSHA: sha}: 3, {HeadSHA: "0"}: 0, {Branch: "main", Event: "schedule"}: 1, {Branch: "side"}: 0,
	} {
		runs, _, err := actions.ListWorkflowRunsByID(ctx, "acme", "app", workflowID, &filter)
		w.ok(err)
		w.equal([]int{runs.GetTotalCount(), len(runs.WorkflowRuns)}, []int{want, want})
	}
}

func TestStep(t *testing.T) {
	w := newWorld(t)
	w.repo.SetSecret("KEY", "${{ made.up }}")
	w.repo.Commit("ann", "fix", forge.Files{"b.txt": "b"})
	id := w.repo.Comment(w.repo.OpenPull(forge.Pull{Head: "fix"}), "ann", "/loop fix it")
	run := w.repo.NextRun()
	step := run.Start(forge.Runner{Action: w.action, Prefix: "/github"})
	for name, want := range map[string]string{
		"A": "workflow", "B": "job", "C": "step", "KEY": "${{ made.up }}", "HOME": "/github/home",
		"INPUT_AGENT-RUN": "./fix.sh", "INPUT_ATTEMPTS": "3", "INPUT_GITHUB-TOKEN": step.Token, "GITHUB_TOKEN": "",
		"GITHUB_SHA": w.repo.Tip("main"), "GITHUB_REF_NAME": "main", "GITHUB_RUN_ID": strconv.FormatInt(run.ID, 10),
		"GITHUB_WORKFLOW": "Loop", "GITHUB_WORKFLOW_REF": "acme/app/" + loopPath + "@refs/heads/main",
	} {
		w.equal(name+"="+step.Getenv(name), name+"="+want)
	}
	w.contains(strings.Join(step.Env, "\n"), "INPUT_GOAL=\n")

	data, err := os.ReadFile(filepath.Join(step.Root, strings.TrimPrefix(step.Getenv("GITHUB_EVENT_PATH"), "/github")))
	w.ok(err)
	parsed, err := github.ParseWebHook(step.Getenv("GITHUB_EVENT_NAME"), data)
	w.ok(err)
	e := parsed.(*github.IssueCommentEvent)
	w.equal([]any{e.GetAction(), e.Comment.GetID(), e.Comment.GetBody(), e.Issue.IsPullRequest(), e.Sender.GetLogin(), e.Repo.GetDefaultBranch()},
		[]any{"created", id, "/loop fix it", true, "ann", "main"})
}

func (w *world) finish(code int, log, variable, content string) forge.Result {
	run, step := w.start()
	w.ok(os.WriteFile(step.Getenv(variable), []byte(content), 0o644))
	result := run.Finish(code, log)
	w.equal(run.Conclusion(), result.Conclusion)
	return result
}

func TestCommandFiles(t *testing.T) {
	w := newWorld(t)
	result := w.finish(1, "", "GITHUB_OUTPUT", "a=1<<2\n\nb<<E=F\nx=y\n E=F\n\nE=F\nc<<E\nE")
	w.equal(result.Outputs, map[string]string{"a": "1<<2", "b": "x=y\n E=F\n", "c": ""})
	w.equal([]any{result.Conclusion, len(result.Problems)}, []any{"failure", 0})
	for _, broken := range []string{"a<<E\nno end\n", "words\n", "<<E\nE\n"} {
		w.equal(w.finish(0, "", "GITHUB_OUTPUT", broken).Conclusion, "failure")
	}
	w.equal(w.finish(0, "", "GITHUB_ENV", "A=b\n").Env, map[string]string{"A": "b"})
	w.equal(w.finish(0, "", "GITHUB_STEP_SUMMARY", "# Done\n").Summary, "# Done\n")
	result = w.finish(0, "", "GITHUB_STEP_SUMMARY", strings.Repeat("x", 1<<20+1))
	w.equal([]int{len(result.Summary), len(result.Annotations)}, []int{0, 1})
}

func TestLogCommands(t *testing.T) {
	w := newWorld(t)
	result := w.finish(0, `  ::Error title=a%3Ab,line=2::one%0Atwo%250A
| ::error::not at the start
::unknown::text
| ##[warning]anywhere
progress`+"\r"+`::set-output name=x::y
::stop-commands::abc
::error::paused ##[error]too
::abc::
::notice::resumed
`, "GITHUB_OUTPUT", "")
	var got []string
	for _, c := range result.Commands {
		got = append(got, c.Name+" "+c.Data)
	}
	w.equal(got, []string{"error one\ntwo%0A", "warning anywhere", "set-output y", "stop-commands abc", "notice resumed"})
	w.equal(result.Annotations[0].Properties, map[string]string{"title": "a:b", "line": "2"})
	w.equal([]any{len(result.Annotations), result.Outputs["x"], result.Conclusion}, []any{3, "y", "success"})

	result = w.finish(0, strings.Repeat("::error::x\n", 11)+"::set-env name=A::b\n", "GITHUB_OUTPUT", "")
	w.equal([]any{len(result.Annotations), result.Conclusion}, []any{10, "failure"})
}
