package forge_test

import (
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/testing/forge"
)

// appWorld is a world with an App installed on acme/app.
type appWorld struct {
	*world
	app   *forge.App
	inst  *forge.Installation
	asApp *github.Client
}

func newAppWorld(t *testing.T) *appWorld {
	t.Parallel()
	w := &appWorld{world: newWorld(t)}
	w.app = w.forge.CreateApp("looptick")
	w.inst = w.app.Install("acme", w.repo)
	w.asApp = w.client(w.sign(jwt.SigningMethodRS256, w.app.ID, -time.Minute, 9*time.Minute))
	return w
}

func (w *appWorld) sign(method jwt.SigningMethod, issuer int64, issued, expires time.Duration) string {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(w.app.PEM)
	w.ok(err)
	claims := jwt.MapClaims{"iss": issuer, "iat": time.Now().Add(issued).Unix(), "exp": time.Now().Add(expires).Unix()}
	text, err := jwt.NewWithClaims(method, claims).SignedString(key)
	w.ok(err)
	return text
}

func (w *appWorld) tryMint(options *github.InstallationTokenOptions) (string, error) {
	token, _, err := w.asApp.Apps.CreateInstallationToken(w.Context(), w.inst.ID, options)
	return token.GetToken(), err
}

func (w *appWorld) mint(options *github.InstallationTokenOptions) string {
	w.Helper()
	token, err := w.tryMint(options)
	w.ok(err)
	return token
}

func (w *appWorld) get(token string, r *forge.Repo) error {
	_, _, err := w.client(token).Repositories.Get(w.Context(), r.Owner, r.Name)
	return err
}

func TestJWT(t *testing.T) {
	w, ctx := newAppWorld(t), t.Context()
	app, _, err := w.asApp.Apps.Get(ctx, "")
	w.ok(err)
	w.equal([]string{app.GetSlug(), app.Permissions.GetPullRequests(), w.app.Bot}, []string{"looptick", "write", "looptick[bot]"})
	good := w.sign(jwt.SigningMethodRS256, w.app.ID, 0, time.Minute)
	for text, want := range map[string]string{
		w.sign(jwt.SigningMethodRS256, w.app.ID, time.Minute, 2*time.Minute): "'iat'",
		w.sign(jwt.SigningMethodRS256, w.app.ID, -time.Hour, -time.Second):   "future time",
		w.sign(jwt.SigningMethodRS256, w.app.ID, 0, 11*time.Minute):          "too far",
		w.sign(jwt.SigningMethodRS512, w.app.ID, 0, time.Minute):             "could not be decoded",
		good[:len(good)-8] + "AAAAAAAA":                                      "could not be decoded",
		w.mint(nil):                                                          "could not be decoded",
	} {
		_, _, err := w.client(text).Apps.Get(ctx, "")
		w.refused(err, 401, want)
	}
	_, _, err = w.client(w.sign(jwt.SigningMethodRS256, 7, 0, time.Minute)).Apps.Get(ctx, "")
	w.refused(err, 404, "Integration not found")
	w.refused(w.get(good, w.repo), 401, "Bad credentials")
	w.equal(w.app.Requests(), 9)

	transport, err := ghinstallation.New(http.DefaultTransport, w.app.ID, w.inst.ID, w.app.PEM)
	w.ok(err)
	transport.BaseURL = w.forge.APIURL
	token, err := transport.Token(ctx)
	w.ok(err)
	w.ok(w.get(token, w.repo))
}

func TestNarrowedTokens(t *testing.T) {
	w, ctx := newAppWorld(t), t.Context()
	other, outside := w.forge.CreateRepo("acme/other", nil), w.forge.CreateRepo("acme/outside", nil)
	wide := w.mint(nil)
	w.inst.Add(other)
	w.ok(w.get(wide, other))
	w.refused(w.get(wide, outside), 404, "")

	repo, _, err := w.client(wide).Repositories.Get(ctx, "acme", "app")
	w.ok(err)
	narrow := w.mint(&github.InstallationTokenOptions{
		RepositoryIDs: []int64{repo.GetID()}, Permissions: &github.InstallationPermissions{Contents: new("read"), PullRequests: new("read")},
	})
	w.equal(w.app.Minted()[1], forge.Mint{
		Token: narrow, Repos: []string{"acme/app"}, Permissions: map[string]string{"metadata": "read", "contents": "read", "pull_requests": "read"},
	})
	w.refused(w.get(narrow, other), 404, "")
	_, _, err = w.client(narrow).PullRequests.List(ctx, "acme", "app", nil)
	w.ok(err)
	_, _, err = w.client(narrow).Issues.Create(ctx, "acme", "app", &github.IssueRequest{Title: new("x")})
	w.refused(err, 403, "not accessible")
	w.clone(narrow).fails("403", "push", "origin", "HEAD:refs/heads/new")
	w.refused(w.get(w.mint(&github.InstallationTokenOptions{Repositories: []string{"other"}}), w.repo), 404, "")

	_, err = w.tryMint(&github.InstallationTokenOptions{Repositories: []string{"app", "outside"}})
	w.refused(err, 422, "at least one repository")
	_, err = w.tryMint(&github.InstallationTokenOptions{Permissions: &github.InstallationPermissions{Workflows: new("write")}})
	w.refused(err, 422, "not granted")
}

func TestTokensEnd(t *testing.T) {
	w := newAppWorld(t)
	token := w.mint(nil)
	c := w.clone(token)
	w.app.RevokeTokens()
	w.refused(w.get(token, w.repo), 401, "Bad credentials")
	c.fails("Authentication failed", "fetch")
	w.app.SetTokenLife(time.Nanosecond)
	w.refused(w.get(w.mint(nil), w.repo), 401, "Bad credentials")
	w.app.SetTokenLife(time.Hour)

	token = w.mint(nil)
	c = w.clone(token)
	w.inst.Suspend()
	w.refused(w.get(token, w.repo), 403, "suspended")
	c.fails("403", "fetch")
	_, err := w.tryMint(nil)
	w.refused(err, 403, "suspended")
	all, _, err := w.asApp.Apps.ListInstallations(t.Context(), nil)
	w.ok(err)
	w.equal([]any{all[0].GetID(), all[0].Account.GetLogin(), all[0].SuspendedAt != nil}, []any{w.inst.ID, "acme", true})
	w.repo.OpenIssue(forge.Issue{})
	w.inst.Unsuspend()
	w.ok(w.get(token, w.repo))

	w.inst.Remove(w.repo)
	w.repo.OpenIssue(forge.Issue{})
	w.refused(w.get(token, w.repo), 404, "")
	w.inst.Uninstall()
	w.refused(w.get(token, w.repo), 401, "Bad credentials")
	_, err = w.tryMint(nil)
	w.refused(err, 404, "")
	w.equal(w.inst.Calls(), 6)
	w.equal(w.logged(), []string{
		"installation created 0", "installation suspend 0", "installation unsuspend 0", "installation_repositories removed 0", "installation deleted 0",
	})
}

func TestAppLimitsAndFaults(t *testing.T) {
	w := newAppWorld(t)
	w.forge.Fail("POST /app/installations/*/access_tokens", forge.Fault{Status: 502})
	_, err := w.tryMint(nil)
	w.refused(err, 502, "")
	token := w.mint(nil)
	w.inst.SetRateLimit(2, time.Hour)
	w.forge.Fail("GET /repos/*/*", forge.Fault{Status: 500})
	w.refused(w.get(token, w.repo), 500, "")
	w.ok(w.get(token, w.repo))
	w.contains(fmt.Sprint(w.get(w.mint(nil), w.repo)), "rate limit exceeded")
	w.equal([]int{w.inst.Calls(), w.app.Requests()}, []int{3, 6})
}

func TestAppActs(t *testing.T) {
	w, ctx := newAppWorld(t), t.Context()
	w.repo.Commit("ann", "main", forge.Files{".github/workflows/ci.yml": "on: pull_request\njobs: {test: {steps: []}}\n"})
	w.repo.AllowActionsPulls(false)
	token := w.mint(nil)
	c, api := w.clone(token, "--depth=1", "--filter=blob:none", "--no-checkout"), w.client(token)
	w.contains(c.git("rev-list", "--objects", "--missing=print", "HEAD"), "\n?")
	w.equal(c.git("cat-file", "blob", "HEAD:a.txt"), "a")
	c.git("reset", "--hard")
	c.commit("b.txt", "b")
	c.git("push", "origin", "HEAD:refs/heads/fix")
	pr, _, err := api.PullRequests.Create(ctx, "acme", "app", &github.NewPullRequest{Title: new("Fix"), Head: new("fix"), Base: new("main")})
	w.ok(err)
	ci := w.repo.NextRun()
	w.equal([]string{pr.User.GetLogin(), ci.Event, ci.Actor}, []string{w.app.Bot, "pull_request", w.app.Bot})
	c.commit(loopPath, "on: push\n")
	c.fails("without `workflows` permission", "push", "origin", "HEAD:refs/heads/fix")

	_, step := w.start()
	for author, other := range map[string]*github.Client{forge.ActionsBot: api, w.app.Bot: w.client(step.Token)} {
		id := w.repo.Comment(pr.GetNumber(), author, "old")
		_, _, err = other.Issues.EditComment(ctx, "acme", "app", id, &github.IssueComment{Body: new("new")})
		w.ok(err)
		_, err = other.Issues.DeleteComment(ctx, "acme", "app", id)
		w.ok(err)
	}
}

func TestInstalledRepositories(t *testing.T) {
	w := newAppWorld(t)
	repos := w.forge.CreateRepos("acme", 3, forge.Files{"a.txt": "a"})
	w.inst.Add(repos...)
	c := w.client(w.mint(nil))
	last := func() *github.Repository {
		page, response, err := c.Apps.ListRepos(t.Context(), &github.ListOptions{PerPage: 3, Page: 2})
		w.ok(err)
		w.equal([]int{page.GetTotalCount(), len(page.Repositories), response.PrevPage}, []int{4, 1, 1})
		return page.Repositories[0]
	}
	before := last()
	repos[2].Commit("acme", "looptick-state", forge.Files{"b.txt": "b"})
	w.equal([]any{before.GetFullName(), last().PushedAt.After(before.PushedAt.Time)}, []any{repos[2].FullName, true})
	w.equal(repos[2].Files("looptick-state"), forge.Files{"a.txt": "a", "b.txt": "b"})
	w.equal(repos[1].Tip("looptick-state"), "")
}

func TestRunsByTime(t *testing.T) {
	w := newAppWorld(t)
	c := w.client(w.mint(nil))
	w.repo.FireCron()
	run := w.repo.Dispatch("ann", "loop.yml", "main", nil)
	list := func(created string) []*github.WorkflowRun {
		runs, _, err := c.Actions.ListWorkflowRunsByFileName(t.Context(), "acme", "app", "loop.yml",
			&github.ListWorkflowRunsOptions{Event: "workflow_dispatch", Created: created})
		w.ok(err)
		return runs.WorkflowRuns
	}
	got := list("")[0]
	w.equal([]any{got.GetID(), got.GetStatus()}, []any{run.ID, "queued"})
	at, later := got.CreatedAt.Format(time.RFC3339), got.CreatedAt.Add(time.Second).Format(time.RFC3339)
	for created, want := range map[string]int{
		">=" + at: 1, ">" + at: 0, ">=" + later: 0, "<" + at: 0, "<=" + at: 1, at + ".." + at: 1, later + "..*": 0, at[:10]: 1, "2001-01-01": 0,
	} {
		w.equal(created+" "+strconv.Itoa(len(list(created))), created+" "+strconv.Itoa(want))
	}
}

func TestClientsThatDie(t *testing.T) {
	w := newAppWorld(t)
	token := w.mint(nil)
	begin := func(base, path, body string, missing int) net.Conn {
		req, err := http.NewRequest(http.MethodPost, base+path, nil)
		w.ok(err)
		if req.Header.Set("Authorization", "Bearer "+token); base == w.forge.ServerURL {
			req.SetBasicAuth("x-access-token", token)
		}
		conn, err := net.Dial("tcp", req.Host)
		w.ok(err)
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: forge\r\nAuthorization: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
			path, req.Header.Get("Authorization"), "application/x-git-receive-pack-request", len(body)+missing, body)
		w.ok(err)
		return conn
	}
	const push = "/acme/app.git/git-receive-pack"
	command := strings.Repeat("0", 40) + " " + strings.Repeat("1", 40) + " refs/heads/cut\x00report-status side-band-64k"
	cut := fmt.Sprintf("%04x%s0000PACK", len(command)+4, command)
	met := make(chan struct{})
	w.repo.BeforePush(func() { close(met) })
	w.ok(begin(w.forge.APIURL, "/repos/acme/app/issues", `{"title":`, 5).Close())
	w.ok(begin(w.forge.ServerURL, push, cut, 5).Close())
	w.ok(begin(w.forge.ServerURL, push, cut, 0).Close()) // git died, but its HTTP helper ended the request
	<-met
	c := w.clone(token)
	c.git("push", "origin", "HEAD:refs/heads/whole")
	w.equal([]any{w.repo.Tip("cut"), w.repo.Tip("whole"), len(w.repo.Issues())}, []any{"", w.repo.Tip("main"), 0})
}

func BenchmarkCreateThousandRepos(b *testing.B) {
	for b.Loop() {
		f := forge.New(b)
		f.CreateApp("looptick").Install("acme", f.CreateRepos("acme", 1000, forge.Files{loopPath: loopWorkflow, "a.txt": "a\n"})...)
	}
}
