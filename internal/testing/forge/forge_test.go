package forge_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/testing/forge"
)

const loopPath = ".github/workflows/loop.yml"

const loopWorkflow = `name: Loop
on:
  issue_comment: {types: [created]}
  workflow_dispatch: {inputs: {loop: {type: string}}}
  schedule: [{cron: "17 */6 * * *"}]
permissions: {contents: write, pull-requests: write, issues: write, statuses: write, actions: write}
env: {A: workflow, B: workflow, C: workflow}
jobs:
  tick:
    if: github.event_name != 'issue_comment' || contains(github.event.comment.body, '/loop')
    runs-on: ubuntu-latest
    env: {B: job, C: job}
    steps:
      - uses: actions/checkout@v7
      - uses: acme/looptick@v1
        with: {agent-run: ./fix.sh, attempts: 3}
        env:
          C: step
          KEY: ${{ secrets.KEY }}
          GITHUB_SHA: overridden
`

const actionFile = `inputs:
  github-token: {default: "${{ github.token }}"}
  agent-run: {description: A command}
  attempts: {default: "1"}
  goal: {description: A goal}
`

// world is a forge that holds acme/app, where ann may write.
type world struct {
	*testing.T
	forge  *forge.Forge
	repo   *forge.Repo
	action string
}

func newWorld(t *testing.T) *world { return worldOn(t, t) }

func worldOn(t *testing.T, reporter forge.T) *world {
	w := &world{T: t, forge: forge.New(reporter), action: filepath.Join(t.TempDir(), "action.yml")}
	w.ok(os.WriteFile(w.action, []byte(actionFile), 0o644))
	w.repo = w.forge.CreateRepo("acme/app", forge.Files{loopPath: loopWorkflow, "a.txt": "a\n"})
	w.repo.SetRole("ann", forge.Write)
	return w
}

func (w *world) start() (*forge.Run, *forge.Step) {
	run := w.repo.Dispatch("ann", "loop.yml", "main", nil)
	return run, run.Start(forge.Runner{Action: w.action})
}

func (w *world) client(token string) *github.Client {
	c := github.NewClient(nil).WithAuthToken(token)
	c.BaseURL, _ = c.BaseURL.Parse(w.forge.APIURL + "/")
	return c
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(got, want any) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Errorf("got %#v, want %#v", got, want)
	}
}

func (w *world) contains(text, want string) {
	w.Helper()
	if !strings.Contains(text, want) {
		w.Errorf("want %q in:\n%s", want, text)
	}
}

// refused checks an API error's status and wording.
func (w *world) refused(err error, status int, want string) {
	w.Helper()
	var response *github.ErrorResponse
	if !errors.As(err, &response) || response.Response.StatusCode != status {
		w.Fatalf("got %v, want status %d", err, status)
	}
	w.contains(err.Error(), want)
}

// clone is a working copy.
type clone struct {
	*world
	dir string
}

func (w *world) clone(token string, flags ...string) clone {
	w.Helper()
	c := clone{w, w.TempDir()}
	url := strings.Replace(w.repo.URL, "://", "://x-access-token:"+token+"@", 1)
	c.git(append([]string{"clone", url, "."}, flags...)...)
	return c
}

func (c clone) try(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (c clone) git(args ...string) string {
	c.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

func (c clone) fails(want string, args ...string) {
	c.Helper()
	out, err := c.try(args...)
	if err == nil {
		c.Fatalf("git %v succeeded:\n%s", args, out)
	}
	c.contains(out, want)
}

func (c clone) commit(path, content string) string {
	c.Helper()
	c.ok(os.WriteFile(filepath.Join(c.dir, path), []byte(content), 0o644))
	c.git("add", ".")
	c.git("commit", "-m", "Change "+path)
	return c.git("rev-parse", "HEAD")
}

// spy keeps the forge's complaints from failing the test.
type spy struct {
	*testing.T
	mu   sync.Mutex
	said strings.Builder
}

func (s *spy) Errorf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(&s.said, format+"\n", args...)
}

func (s *spy) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	s.SkipNow()
}

// complaints runs a test and returns what the forge had to say about it.
func complaints(t *testing.T, test func(*world)) string {
	s := &spy{}
	t.Run("watched", func(t *testing.T) {
		s.T = t
		test(worldOn(t, s))
	})
	return s.said.String()
}

func TestMistakesFailTheTest(t *testing.T) {
	said := complaints(t, func(w *world) {
		c := w.client(w.forge.PersonalToken("ann"))
		_, _, err := c.Repositories.ListTags(t.Context(), "acme", "app", nil)
		w.refused(err, http.StatusNotFound, "")
		_, _, err = c.Search.Issues(t.Context(), "author:ann", nil)
		w.refused(err, http.StatusUnprocessableEntity, "")
		w.forge.Fail("GET /never", forge.Fault{Status: 500})
	})
	for _, want := range []string{"no route for GET /repos/acme/app/tags", `"author:ann"`, `"GET /never", which never came`} {
		(&world{T: t}).contains(said, want)
	}
}

func TestValidation(t *testing.T) {
	badReaction := func(w *world) {
		id := w.repo.Comment(w.repo.OpenIssue(forge.Issue{}), "ann", "hi")
		_, _, err := w.client(w.forge.PersonalToken("ann")).Reactions.CreateIssueCommentReaction(t.Context(), "acme", "app", id, "wave")
		w.refused(err, http.StatusUnprocessableEntity, "content")
	}
	t.Run("on", func(t *testing.T) {
		if os.Getenv("LOOPTICK_TEST_TOOLS") == "" {
			t.Skip("LOOPTICK_TEST_TOOLS is not set")
		}
		w := &world{T: t}
		w.contains(complaints(t, badReaction), "/content: value is not one of the allowed values")
		w.contains(complaints(t, func(w *world) {
			run, _ := w.start()
			run.Conclude("exploded")
			_, step := w.start()
			_, _, err := w.client(step.Token).Actions.ListWorkflowJobs(t.Context(), "acme", "app", run.ID, nil)
			w.ok(err)
		}), "response body doesn't match schema")
	})
	t.Run("off", func(t *testing.T) {
		t.Setenv("LOOPTICK_TEST_TOOLS", "")
		(&world{T: t}).equal(complaints(t, badReaction), "")
	})
	t.Run("description missing", func(t *testing.T) {
		t.Setenv("LOOPTICK_TEST_TOOLS", t.TempDir())
		(&world{T: t}).contains(complaints(t, badReaction), "run .ci/tools")
	})
}
