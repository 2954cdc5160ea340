package server_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/cli"
	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/replica"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	m.Run()
}

var project = forge.Files{
	".github/workflows/loop.yml": "on:\n  workflow_dispatch: {inputs: {loop: {type: string}}}\n" +
		"jobs:\n  tick: {runs-on: ubuntu-latest, steps: [{uses: OWNER/looptick@v1}]}\n",
	".github/loops/leap.yml": "goal: Tidy up.\nagent: claude\nverify: make test\non: {schedule: \"0 0 29 2 *\"}\n",
}

func serve(t testing.TB, f *forge.Forge, app *forge.App, env ...string) *replica.Replica {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	r := replica.New(t, f, app, []string{program}, env...)
	app.Flush()
	app.SetWebhook(r.URL() + "/webhook")
	r.Start()
	replica.Settle(app, r)
	return r
}

// ask has a writer give a command that is only answered, and returns its issue.
func ask(repo *forge.Repo) int {
	repo.SetRole("ann", forge.Write)
	issue := repo.OpenIssue(forge.Issue{Author: "ann", Title: "A question"})
	repo.Comment(issue, "ann", "/loop help")
	return issue
}

func answered(repo *forge.Repo, issue int) bool { return len(repo.Comments(issue)) == 2 }

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func TestSIGTERMFinishesWhatWasAccepted(t *testing.T) {
	t.Parallel()
	f := forge.New(t)
	repo, app := f.CreateRepo("acme/app", project), f.CreateApp("looptick")
	app.Install("acme", repo)
	r, goOn := serve(t, f, app), make(chan struct{})
	f.Before("GET /repos/*/*/collaborators/**", func() { <-goOn })
	first, second := ask(repo), ask(repo)
	app.Flush()

	exit := make(chan int)
	go func() { exit <- r.Signal(syscall.SIGTERM) }()
	await(t, "the drain", func() bool { return strings.Contains(r.Log(), "draining") })
	late := ask(repo)
	app.Flush()
	close(goOn)
	if code := <-exit; code != 0 || !answered(repo, first) || !answered(repo, second) || answered(repo, late) {
		t.Fatalf("exit code %d, and the log:\n%s", code, r.Log())
	}
	r.Start()
	if replica.Settle(app, r); !answered(repo, late) {
		t.Errorf("the command that was refused is lost, or answered twice:\n%s", r.Log())
	}
}

func TestOneInstallationsLimitHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	f := forge.New(t)
	limited, other, app := f.CreateRepo("acme/app", project), f.CreateRepo("globex/app", project), f.CreateApp("looptick")
	spent := app.Install("acme", limited)
	app.Install("globex", other)
	r := serve(t, f, app)

	spent.SetRateLimit(0, time.Hour)
	before := spent.Calls()
	ask(limited)
	await(t, "the limit to be met", func() bool { return strings.Contains(r.Log(), "visit put off") })
	ask(limited)
	issue := ask(other)
	await(t, "the other installation's answer", func() bool { return answered(other, issue) })
	r.Reconcile()
	if calls := spent.Calls() - before; calls != 1 || r.Metric("looptick_installations_limited") != 1 {
		t.Errorf("%d calls were made against the spent limit:\n%s", calls, r.Log())
	}
}

func TestARoundLeavesIdleRepositoriesAlone(t *testing.T) {
	t.Parallel()
	f := forge.New(t)
	app := f.CreateApp("looptick")
	in := app.Install("acme", f.CreateRepos("acme", 3, project)...)
	r := serve(t, f, app)
	r.Reconcile()
	visits, calls := r.Metric("looptick_visit_seconds_count"), in.Calls()
	r.Reconcile() // two rounds
	if visits, calls = r.Metric("looptick_visit_seconds_count")-visits, in.Calls()-calls; visits != 0 || calls > 3 {
		t.Errorf("%v visits and %d calls", visits, calls)
	}
}
