package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/testing/forge"
)

// A run is Register in the background.
type run struct {
	Options
	address  string
	ready    chan string
	setbacks chan error
	stop     context.CancelFunc
	wait     func() (App, error)
}

func (r *run) Ready(address string) { r.ready <- address }
func (r *run) Setback(err error)    { r.setbacks <- err }

func options(t *testing.T, f *forge.Forge) Options {
	return Options{URL: "http://127.0.0.1:1", Name: "Acme loops", Out: filepath.Join(t.TempDir(), "looptick.env"), ServerURL: f.ServerURL, APIURL: f.APIURL}
}

func begin(t *testing.T, o Options) *run {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	r := &run{Options: o, ready: make(chan string), setbacks: make(chan error, 8), stop: stop}
	r.wait = sync.OnceValues(func() (App, error) {
		defer close(r.ready)
		return Register(ctx, o, r)
	})
	go func() { _, _ = r.wait() }()
	t.Cleanup(func() { stop(); _, _ = r.wait() })
	if r.address = <-r.ready; r.address == "" {
		_, err := r.wait()
		t.Fatal(err)
	}
	return r
}

// A shown page has come back from one request. Redirects are not followed.
type shown struct {
	status        int
	text, address string
	header        http.Header
}

func fetch(t *testing.T, req *http.Request) shown {
	t.Helper()
	req.Close = true
	resp, err := http.DefaultTransport.RoundTrip(req)
	must(t, err)
	defer func() { _ = resp.Body.Close() }()
	text, err := io.ReadAll(resp.Body)
	must(t, err)
	return shown{resp.StatusCode, string(text), req.URL.String(), resp.Header}
}

func request(t *testing.T, method, address, form string) *http.Request {
	t.Helper()
	req, err := http.NewRequest(method, address, strings.NewReader(form))
	must(t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return req
}

func get(t *testing.T, address string) shown {
	t.Helper()
	return fetch(t, request(t, "GET", address, ""))
}

func (s shown) want(t *testing.T, status int, text string) shown {
	t.Helper()
	if s.status != status || !strings.Contains(s.text, text) {
		t.Fatalf("want %d and %q from %s, got %d\n%s", status, text, s.address, s.status, s.text)
	}
	return s
}

func (s shown) fields() url.Values {
	fields := url.Values{}
	for _, m := range regexp.MustCompile(`<input [^>]*name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(s.text, -1) {
		fields.Set(m[1], html.UnescapeString(m[2]))
	}
	return fields
}

func (s shown) submit(t *testing.T) shown {
	t.Helper()
	s.want(t, http.StatusOK, "<form")
	action := regexp.MustCompile(`action="([^"]*)"`).FindStringSubmatch(s.text)[1]
	return fetch(t, request(t, "POST", html.UnescapeString(action), s.fields().Encode()))
}

// confirm creates the App on the forge, and returns where the browser is sent next.
func (r *run) confirm(t *testing.T) string {
	t.Helper()
	return get(t, r.address).submit(t).submit(t).want(t, http.StatusFound, "").header.Get("Location")
}

// signIn waits for success, and asks the forge whose credentials the file holds.
func (r *run) signIn(t *testing.T, f *forge.Forge) *github.App {
	t.Helper()
	registered, err := r.wait()
	must(t, err)
	if id := sourced(t, r.Out, "LOOPTICK_APP_ID"); id != fmt.Sprint(registered.ID) {
		t.Errorf("the file has the id %s, want %d", id, registered.ID)
	}
	key := strings.ReplaceAll(sourced(t, r.Out, "LOOPTICK_PRIVATE_KEY"), `\n`, "\n")
	transport, err := ghinstallation.NewAppsTransport(http.DefaultTransport, registered.ID, []byte(key))
	must(t, err)
	api := github.NewClient(&http.Client{Transport: transport})
	api.BaseURL, err = url.Parse(f.APIURL + "/")
	must(t, err)
	app, _, err := api.Apps.Get(t.Context(), "")
	must(t, err)
	return app
}

func (r *run) wantFailure(t *testing.T, text string) {
	t.Helper()
	if _, err := r.wait(); err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
	if left, _ := os.ReadDir(filepath.Dir(r.Out)); len(left) != 0 {
		t.Errorf("left behind: %v", left)
	}
}

// intercept puts a handler before the forge's API.
func intercept(t *testing.T, o *Options, handle func(w http.ResponseWriter, pass func())) {
	api, err := url.Parse(o.APIURL)
	must(t, err)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		handle(w, func() { httputil.NewSingleHostReverseProxy(api).ServeHTTP(w, req) })
	}))
	t.Cleanup(front.Close)
	o.APIURL = front.URL
}

func TestRegistersAnAppWhoseKeyWorks(t *testing.T) {
	f := forge.New(t)
	r := begin(t, options(t, f))
	last := get(t, r.confirm(t)).want(t, http.StatusOK, f.ServerURL+"/apps/acme-loops/installations/new")

	app := r.signIn(t, f)
	granted, err := json.Marshal(app.Permissions)
	must(t, err)
	const want = `{"actions":"write","checks":"read","contents":"write","issues":"write","metadata":"read","pull_requests":"write","statuses":"write"}` +
		" [push issues issue_comment pull_request pull_request_review pull_request_review_comment workflow_run merge_group]"
	if got := fmt.Sprintf("%s %s", granted, app.Events); got != want {
		t.Errorf("the App has %s", got)
	}
	if info, err := os.Stat(r.Out); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	if server, api := sourced(t, r.Out, "GITHUB_SERVER_URL"), sourced(t, r.Out, "GITHUB_API_URL"); server != f.ServerURL || api != f.APIURL {
		t.Errorf("the file names %q and %q", server, api)
	}
	if strings.Contains(last.text, sourced(t, r.Out, "LOOPTICK_WEBHOOK_SECRET")) || strings.Contains(last.text, "PRIVATE KEY") {
		t.Errorf("the secret is empty, or on the page:\n%s", last.text)
	}
	if resp, err := http.Get(r.address); err == nil {
		_ = resp.Body.Close()
		t.Error("the page is still served")
	}
}

func TestFlagsReachGitHubAsText(t *testing.T) {
	f := forge.New(t)
	o := options(t, f)
	o.Org, o.Name, o.Public = "acme", `"><b>loops`, true
	r := begin(t, o)
	first := get(t, r.address).want(t, http.StatusOK, f.ServerURL+"/organizations/acme/settings/apps/new?state=")
	if strings.Contains(first.text, "<b>") {
		t.Error("the name is markup on the page")
	}
	var sent struct {
		Name   string
		Public bool
		Hook   struct{ URL string } `json:"hook_attributes"`
	}
	must(t, json.Unmarshal([]byte(first.fields().Get("manifest")), &sent))
	if sent.Name != o.Name || !sent.Public || sent.Hook.URL != o.URL+"/webhook" {
		t.Errorf("the manifest has %+v", sent)
	}
	get(t, r.confirm(t)).want(t, http.StatusOK, "registered")
	r.signIn(t, f)
}

func TestStrayRequestsAreRefusedAndSpoilNothing(t *testing.T) {
	f := forge.New(t)
	r := begin(t, options(t, f))
	back := r.confirm(t)
	if !strings.HasPrefix(r.address, "http://127.0.0.1:") {
		t.Errorf("the page is at %s", r.address)
	}
	for _, address := range []string{r.address, back} {
		req := request(t, "GET", address, "")
		req.Host = "localhost:" + req.URL.Port()
		fetch(t, req).want(t, http.StatusMisdirectedRequest, "")
	}
	get(t, r.address[:strings.LastIndex(r.address, "/")]).want(t, http.StatusNotFound, "")
	get(t, strings.Replace(back, "state=", "state=x", 1)).want(t, http.StatusBadRequest, "")
	get(t, strings.Replace(back, "state=", "other=", 1)).want(t, http.StatusBadRequest, "")
	get(t, strings.Replace(back, "code=", "other=", 1)).want(t, http.StatusBadRequest, "")
	fetch(t, request(t, "HEAD", back, "")).want(t, http.StatusMethodNotAllowed, "")

	get(t, back).want(t, http.StatusOK, "registered")
	r.signIn(t, f)
}

func TestAnUnusableFileIsRefusedBeforeThePageIsServed(t *testing.T) {
	o := options(t, forge.New(t))
	kept, link := o.Out, o.Out+".link"
	must(t, os.WriteFile(kept, []byte("old"), 0o600))
	must(t, os.Symlink(kept+".absent", link))
	for out, want := range map[string]string{kept: "exists", link: "exists", kept + ".d/a.env": "no such file"} {
		o.Out = out
		if _, err := Register(t.Context(), o, nil); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--out") {
			t.Errorf("%s: got %v, want %q", out, err, want)
		}
	}
	if text, err := os.ReadFile(kept); string(text) != "old" {
		t.Errorf("the old file holds %q, %v", text, err)
	}
}

func TestAFileThatAppearsMeanwhileCostsNeitherItNorTheCredentials(t *testing.T) {
	f := forge.New(t)
	r := begin(t, options(t, f))
	back := r.confirm(t)
	must(t, os.WriteFile(r.Out, []byte("old"), 0o600))
	get(t, back).want(t, http.StatusInternalServerError, "Try again")
	if text, err := os.ReadFile(r.Out); string(text) != "old" {
		t.Errorf("the old file holds %q, %v", text, err)
	}
	must(t, os.Remove(r.Out))
	get(t, back).want(t, http.StatusOK, "registered")
	r.signIn(t, f)
}

func TestAFailedExchangeCanBeTriedAgain(t *testing.T) {
	f := forge.New(t)
	o := options(t, f)
	var calls atomic.Int32
	intercept(t, &o, func(w http.ResponseWriter, pass func()) {
		switch calls.Add(1) {
		case 1:
			w.WriteHeader(http.StatusBadGateway)
		case 2:
			panic(http.ErrAbortHandler)
		default:
			pass()
		}
	})
	r := begin(t, o)
	back := r.confirm(t)
	code := request(t, "GET", back, "").URL.Query().Get("code")
	for _, want := range []string{"502 Bad Gateway", "cannot reach"} {
		page := get(t, back).want(t, http.StatusInternalServerError, want)
		if told := (<-r.setbacks).Error(); !strings.Contains(told, want) || strings.Contains(told+page.text, code) {
			t.Errorf("want %q and no code, got %s", want, told)
		}
	}
	get(t, back).want(t, http.StatusOK, "registered")
	r.signIn(t, f)
}

func TestASpentCodeEndsTheSetup(t *testing.T) {
	f := forge.New(t)
	r := begin(t, options(t, f))
	back := r.confirm(t)
	_, err := exchange(t.Context(), f.APIURL, request(t, "GET", back, "").URL.Query().Get("code"))
	must(t, err)
	get(t, back).want(t, http.StatusInternalServerError, "was used")
	r.wantFailure(t, "the App is at "+f.ServerURL+"/settings/apps")
}

func TestAKeyWithoutASecretIsKept(t *testing.T) {
	o := options(t, forge.New(t))
	intercept(t, &o, func(w http.ResponseWriter, _ func()) {
		w.WriteHeader(http.StatusCreated)
		_, _ = io.WriteString(w, `{"id": 7, "pem": "key", "webhook_secret": null}`)
	})
	r := begin(t, o)
	get(t, r.confirm(t)).want(t, http.StatusInternalServerError, "no webhook secret")
	if _, err := r.wait(); err == nil || sourced(t, r.Out, "LOOPTICK_PRIVATE_KEY") != "key" {
		t.Errorf("want an error and the key, got %v", err)
	}
}

func TestStoppingLeavesNoFile(t *testing.T) {
	r := begin(t, options(t, forge.New(t)))
	r.stop()
	r.wantFailure(t, "stopped, and wrote nothing")
}

func TestStoppingDuringTheExchangeKeepsTheCredentials(t *testing.T) {
	f := forge.New(t)
	o := options(t, f)
	stop := make(chan context.CancelFunc, 1)
	intercept(t, &o, func(_ http.ResponseWriter, pass func()) {
		(<-stop)()
		pass()
	})
	r := begin(t, o)
	stop <- r.stop
	get(t, r.confirm(t)).want(t, http.StatusOK, "registered")
	r.signIn(t, f)
}
