package server

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/replica"
)

// onForge returns a server that is not listening, and makes no rounds.
func onForge(t testing.TB) (*Server, *forge.App) {
	f := forge.New(t)
	app := f.CreateApp("looptick")
	s, err := New(t.Context(), must(configWith(settingsFor(f, app))), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	s.ready.Store(true)
	return s, app
}

func settingsFor(f *forge.Forge, app *forge.App) variables {
	return variables{
		"LOOPTICK_APP_ID": fmt.Sprint(app.ID), "LOOPTICK_PRIVATE_KEY": string(app.PEM), "LOOPTICK_WEBHOOK_SECRET": app.Secret,
		"GITHUB_SERVER_URL": f.ServerURL, "GITHUB_API_URL": f.APIURL,
	}
}

// stall makes every visit last until the test ends.
func stall(t *testing.T, s *Server) {
	s.queue.work = func(context.Context, *repo, job) bool {
		<-t.Context().Done()
		return true
	}
}

const source = `"installation":{"id":1},"repository":{"id":2,"full_name":"acme/app","default_branch":"main"}`

func commented(text string) string {
	return fmt.Sprintf(`{"action":"created","issue":{"number":1},"comment":{"id":3,"body":%q,"user":{"login":"ann"}},%s}`, text, source)
}

func signed(secret, event, body string) *http.Request {
	req := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(body))
	req.Header.Set("X-GitHub-Event", event)
	req.Header.Set("X-Hub-Signature-256", replica.Sign(secret, []byte(body)))
	return req
}

func answer(s *Server, req *http.Request) (int, string) {
	w := httptest.NewRecorder()
	s.Handler().ServeHTTP(w, req)
	return w.Code, w.Body.String()
}

func TestBadDeliveriesHaveNoEffect(t *testing.T) {
	s, app := onForge(t)
	calls, command := app.Requests(), commented("/loop fix it")
	huge := commented("/loop " + strings.Repeat("x", maxBody))
	altered := func(body string, change func(*http.Request)) *http.Request {
		req := signed(app.Secret, "issue_comment", body)
		change(req)
		return req
	}
	for name, tt := range map[string]struct {
		req  *http.Request
		want int
	}{
		"unsigned":     {altered(command, func(r *http.Request) { r.Header.Del("X-Hub-Signature-256") }), 401},
		"wrong secret": {signed("guess", "issue_comment", command), 401},
		"empty secret": {signed("", "issue_comment", command), 401},
		"SHA-1": {altered(command, func(r *http.Request) {
			mac := hmac.New(sha1.New, []byte(app.Secret))
			mac.Write([]byte(command))
			r.Header.Set("X-Hub-Signature", fmt.Sprintf("sha1=%x", mac.Sum(nil)))
			r.Header.Set("X-Hub-Signature-256", r.Header.Get("X-Hub-Signature"))
		}), 401},
		"changed body":          {altered(command, func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader(command + " ")) }), 401},
		"unsigned and not JSON": {signed("guess", "push", "{"), 401},
		"oversized":             {signed(app.Secret, "issue_comment", huge), 413},
		"oversized, chunked":    {altered(huge, func(r *http.Request) { r.ContentLength = -1 }), 413},
		"cut short":             {signed(app.Secret, "issue_comment", command[:60]), 400},
		"a list":                {signed(app.Secret, "push", "[]"), 400},
		"empty":                 {signed(app.Secret, "push", ""), 400},
		"unknown and not JSON":  {signed(app.Secret, "sponsorship", "<html>"), 400},
		"no event":              {signed(app.Secret, "", command), 400},
		"not an App's":          {signed(app.Secret, "issue_comment", strings.Replace(command, `"installation"`, `"other"`, 1)), 400},
		"a name with a path":    {signed(app.Secret, "issue_comment", strings.Replace(command, "acme/app", "../../app", 1)), 400},
		"GET":                   {altered(command, func(r *http.Request) { r.Method = http.MethodGet }), 405},

		"unknown event":    {signed(app.Secret, "sponsorship", command), 200},
		"ping":             {signed(app.Secret, "ping", `{"zen":"Keep it simple."}`), 200},
		"a plain comment":  {signed(app.Secret, "issue_comment", commented("Thanks")), 200},
		"a green run":      {signed(app.Secret, "workflow_run", `{"action":"completed","workflow_run":{"conclusion":"success"},`+source+`}`), 200},
		"an assigned pull": {signed(app.Secret, "pull_request", `{"action":"assigned","pull_request":{"number":1},`+source+`}`), 200},
		"a workflow's push": {signed(app.Secret, "push",
			`{"ref":"refs/heads/main","sender":{"login":"github-actions[bot]"},`+source+`}`), 200},
	} {
		if got, text := answer(s, tt.req); got != tt.want {
			t.Errorf("%s: got %d %q, want %d", name, got, text, tt.want)
		}
	}
	if repos, _ := s.registry.totals(); repos+s.queue.length() > 0 || app.Requests() != calls {
		t.Errorf("%d repositories, %d jobs and %d calls came of it", repos, s.queue.length(), app.Requests()-calls)
	}
	if _, text := answer(s, httptest.NewRequest(http.MethodGet, "/metrics", nil)); !strings.Contains(text, `looptick_deliveries_total{outcome="unsigned"} 6`) {
		t.Errorf("the metrics do not count them:\n%s", text)
	}
}

func TestFormIsTakenLikeJSON(t *testing.T) {
	s, app := onForge(t)
	stall(t, s)
	req := signed(app.Secret, "issue_comment", "payload="+url.QueryEscape(commented("/loop a & b")))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if got, text := answer(s, req); got != http.StatusAccepted || s.queue.length() != 1 {
		t.Errorf("got %d %q", got, text)
	}
}

func TestFullQueueAnswers503(t *testing.T) {
	s, app := onForge(t)
	stall(t, s)
	send := func(repository int) int {
		code, _ := answer(s, signed(app.Secret, "issue_comment", strings.Replace(commented("/loop status"), `"id":2`, fmt.Sprint(`"id":`, repository), 1)))
		return code
	}
	probe := func(path string) int {
		code, _ := answer(s, httptest.NewRequest(http.MethodGet, path, nil))
		return code
	}
	for i := range maxQueued {
		if i == maxLane && (send(1) != http.StatusServiceUnavailable || probe("/readyz") != http.StatusOK) {
			t.Fatal("a repository with a full lane must be refused, and only that one")
		}
		if got := send(1 + i/maxLane); got != http.StatusAccepted {
			t.Fatalf("delivery %d got %d", i, got)
		}
	}
	if got := [3]int{send(999), probe("/readyz"), probe("/healthz")}; got != [3]int{503, 503, 200} {
		t.Errorf("a delivery, /readyz and /healthz got %d", got)
	}
}

func TestAnotherAppsKeyFailsAtStart(t *testing.T) {
	f := forge.New(t)
	env := settingsFor(f, f.CreateApp("looptick"))
	env["LOOPTICK_PRIVATE_KEY"] = issued()
	if _, err := New(t.Context(), must(configWith(env)), io.Discard); err == nil || !strings.Contains(err.Error(), "does not accept the key") {
		t.Errorf("got %v", err)
	}
}

func TestLogHoldsNoToken(t *testing.T) {
	f, log := forge.New(t), &bytes.Buffer{}
	app := f.CreateApp("looptick")
	s := must(New(t.Context(), must(configWith(settingsFor(f, app))), log))
	token := f.PersonalToken("ann")
	s.log.With("early", token).Error("sent "+token, "error", fmt.Errorf("with %s and %s", token, app.Secret))
	if text := log.String(); strings.Contains(text, token) || strings.Contains(text, app.Secret) || !strings.Contains(text, `"error":"with `) {
		t.Error(text)
	}
}
