package actionscache

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/testing/forge"
)

func newRepo(t *testing.T, mode string) *forge.Repo {
	repo := forge.New(t).CreateRepo("acme/app", forge.Files{".github/workflows/loop.yml": mode + `
on: {workflow_dispatch: {}, issue_comment: {types: [created]}}
jobs: {tick: {steps: [{uses: OWNER/looptick@v1}]}}
`})
	repo.SetRole("ann", forge.Write)
	repo.Commit("ann", "fix", forge.Files{"a": "a"})
	repo.ServeCache(true)
	return repo
}

// nextJob gives the client of the oldest queued run.
func nextJob(t *testing.T, repo *forge.Repo) *Client {
	step := repo.NextRun().Start(forge.Runner{Action: "../../../action.yml"})
	for _, name := range []string{"ACTIONS_RESULTS_URL", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_CACHE_MODE", "GITHUB_EVENT_NAME"} {
		t.Setenv(name, step.Getenv(name))
	}
	c := FromEnv()
	if c != nil {
		c.pause, c.blockSize = 0, 3
	}
	return c
}

func dispatched(t *testing.T, repo *forge.Repo, branch string) *Client {
	repo.Dispatch("ann", "loop.yml", branch, nil)
	return nextJob(t, repo)
}

func save(t *testing.T, c *Client, key, text string) error {
	file, err := os.Create(filepath.Join(t.TempDir(), "entry"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	_, err = file.WriteString(text)
	return errors.Join(err, c.Save(t.Context(), key, file))
}

func restore(t *testing.T, c *Client, prefix string) (text string, err error) {
	found, err := c.Restore(t.Context(), prefix, func(r io.Reader) error {
		data, err := io.ReadAll(r)
		text = string(data)
		return err
	})
	if !found {
		text = "missing"
	}
	return text, err
}

func TestAJobGetsTheNewestEntryThatItsBranchCanSee(t *testing.T) {
	repo := newRepo(t, "")
	main, fix := dispatched(t, repo, "main"), dispatched(t, repo, "fix")
	const long = "the newer one, in more blocks than go at once"
	if err := errors.Join(save(t, main, "a-1", "older"), save(t, main, "a-2", long), save(t, main, "a-2", "too late"), save(t, fix, "b-1", "own")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		job          *Client
		prefix, want string
	}{{main, "a-", long}, {main, "a-1", "older"}, {fix, "a-", long}, {fix, "b-", "own"}, {main, "b-", "missing"}} {
		if got, err := restore(t, c.job, c.prefix); got != c.want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", c.prefix, got, err, c.want)
		}
	}
}

func TestCanSaveAgreesWithTheService(t *testing.T) {
	for mode, want := range map[string]bool{"": false, "cache-mode: read": false, "cache-mode: write": true, "cache-mode: write-only": true} {
		repo := newRepo(t, mode)
		repo.Comment(repo.OpenPull(forge.Pull{Author: "ann", Head: "fix"}), "ann", "/loop")
		c := nextJob(t, repo)
		if err := save(t, c, "key", "text"); c.CanSave() != want || (err == nil) != want {
			t.Errorf("a comment with %q: CanSave is %v, and Save gave %v", mode, c.CanSave(), err)
		}
		if _, err := restore(t, c, "key"); err != nil {
			t.Errorf("a comment with %q: %v", mode, err)
		}
		if t.Setenv("ACTIONS_CACHE_MODE", ""); FromEnv().CanSave() != want {
			t.Errorf("a comment with %q: the token's scopes were misread", mode)
		}
	}
	if !mayWrite("", "opaque", "push") || mayWrite("", "opaque", "issues") || !mayWrite("write", "opaque", "issues") {
		t.Error("with a token that cannot be read, the mode and then the event should decide")
	}
	if dispatched(t, newRepo(t, "cache-mode: none"), "main") != nil {
		t.Error("a job with cache-mode: none has a client")
	}
}

func TestAFullOrAbsentServiceIsAnError(t *testing.T) {
	repo := newRepo(t, "")
	c := dispatched(t, repo, "main")
	for _, spoil := range [][2]string{{"full", "storage limit"}, {"down", "answered 503"}} {
		repo.SpoilCache(spoil[0])
		if err := save(t, c, "key", "text"); err == nil || !strings.Contains(err.Error(), spoil[1]) {
			t.Errorf("%s gave %v", spoil[0], err)
		}
	}
	if repo.ServeCache(false); dispatched(t, repo, "main") != nil {
		t.Error("a job with no service has a client")
	}
}

func TestFaultsOfTheStorageEndAndTellNoSecret(t *testing.T) {
	for want, storage := range map[string]http.HandlerFunc{
		"connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"answered 403": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, `{"msg": "SECRET-token may not use `+r.URL.String()+`"}`, http.StatusForbidden)
		},
		"too slow": func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
	} {
		mux := http.NewServeMux()
		mux.Handle("/blob", storage)
		mux.HandleFunc("/twirp/", func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"ok": true, "signed_upload_url": %q, "signed_download_url": %[1]q}`, "http://"+r.Host+"/blob?sig=SECRET")
		})
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		c := &Client{url: server.URL, token: "SECRET-token", canRead: true, patience: time.Minute, blockSize: 3}
		if want == "too slow" {
			c.patience = 100 * time.Millisecond
		}
		_, restored := restore(t, c, "key")
		for _, err := range []error{restored, save(t, c, "key", "text")} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("got %v, want %q and no secret", err, want)
			}
		}
	}
}
