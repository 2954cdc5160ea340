//go:build full

package tools

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/testing/forge"
)

func TestServerImageRunsGitOverHTTPSAsAnOrdinaryUser(t *testing.T) {
	image := BuildServer(t)
	if want := []string{"/usr/local/bin/looptick", "serve"}; !slices.Equal(image.entrypoint, want) {
		t.Errorf("entrypoint = %q, want %q", image.entrypoint, want)
	}
	f := forge.New(t)
	repo := f.CreateRepo("acme/app", forge.Files{"a.txt": "a\n"})
	repo.SetRole("ann", forge.Write)
	backend, err := url.Parse(f.ServerURL)
	if err != nil {
		t.Fatal(err)
	}
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(backend))
	defer front.Close()
	remote := "https://ann:" + f.PersonalToken("ann") + "@" + front.Listener.Addr().String() + "/acme/app.git"

	// The image's own certificates load, and do not vouch for this server.
	if code, log := image.Run(t, Container{}, "git", "clone", remote, "/tmp/app"); code == 0 || !strings.Contains(log, "certificate verification failed") {
		t.Errorf("with the image's certificates: exit %d\n%s", code, log)
	}

	dir := t.TempDir()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	if err := os.WriteFile(filepath.Join(dir, "ca.crt"), certificate, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	c := Container{Mounts: []Mount{
		{Source: dir, Target: "/work"},
		{Source: filepath.Join(dir, "ca.crt"), Target: "/etc/ssl/certs/ca-certificates.crt", ReadOnly: true},
	}}
	for _, command := range [][]string{
		{"git", "init", "--template=", "/tmp/app"},
		{"git", "clone", remote, "/work/app"},
		{"git", "-C", "/work/app", "-c", "user.name=ann", "-c", "user.email=ann@example.com", "commit", "--allow-empty", "-m", "Empty"},
		{"git", "-C", "/work/app", "push", "origin", "HEAD:refs/heads/pushed"},
	} {
		if code, log := image.Run(t, c, command...); code != 0 {
			t.Fatalf("%q: exit %d\n%s", command, code, log)
		}
	}
	info, err := os.Stat(filepath.Join(dir, "app", "a.txt"))
	if err != nil {
		t.Fatal(err)
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 52000 || owner.Gid != 52000 {
		t.Errorf("git ran as %d:%d, want 52000:52000", owner.Uid, owner.Gid)
	}
}

func TestServerImageStartsALoopAndStopsCleanly(t *testing.T) {
	f := forge.New(t)
	app := f.CreateApp("looptick")
	repo := f.CreateRepo("acme/app", forge.Files{
		".github/workflows/loop.yml": "on:\n  workflow_dispatch: {inputs: {loop: {type: string}}}\n" +
			"jobs:\n  tick: {runs-on: ubuntu-latest, steps: [{uses: OWNER/looptick@v1}]}\n",
		".github/loops/tidy.yml": "goal: Tidy up.\nagent: claude\nverify: make test\n",
	})
	repo.SetRole("ann", forge.Write)
	app.Install("acme", repo)
	app.Flush()
	const server = "http://127.0.0.1:8080" // the port that the image exposes
	stop := BuildServer(t).Start(t, Container{Env: []string{
		fmt.Sprint("LOOPTICK_APP_ID=", app.ID),
		// As `docker run --env-file` passes on what `looptick serve setup` wrote.
		"LOOPTICK_PRIVATE_KEY='" + strings.ReplaceAll(string(app.PEM), "\n", `\n`) + "'",
		"LOOPTICK_WEBHOOK_SECRET=" + app.Secret,
		"GITHUB_SERVER_URL=" + f.ServerURL, "GITHUB_API_URL=" + f.APIURL,
	}})
	answers := func(path string) bool {
		resp, err := http.Get(server + path)
		if err != nil {
			return false
		}
		_ = resp.Body.Close()
		return resp.StatusCode == http.StatusOK
	}
	await := func(what string, done func() bool) {
		for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				code, log := stop()
				t.Fatalf("waited in vain for %s: exit %d\n%s", what, code, log)
			}
		}
	}
	await("the server", func() bool { return answers("/healthz") && answers("/readyz") })

	// This takes the server's own fetches and pushes, in an image with no shell.
	app.SetWebhook(server + "/webhook")
	repo.Comment(repo.OpenIssue(forge.Issue{Author: "ann", Title: "Untidy"}), "ann", "/loop tidy")
	await("a push and a dispatch", func() bool { return repo.Pushes() > 0 && len(repo.Queued()) > 0 })

	if code, log := stop(); code != 0 {
		t.Errorf("after SIGTERM: exit %d\n%s", code, log)
	}
}
