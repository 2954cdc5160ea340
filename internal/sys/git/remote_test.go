package git

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/looptick/looptick/internal/testing/forge"
)

// onForge returns a private repository whose source is a repository on the test forge.
func onForge(t *testing.T, f *forge.Forge, origin *forge.Repo) (rig, *Remote) {
	repo, err := NewRepo(t.Context(), filepath.Join(t.TempDir(), "git"), nil)
	r := rig{T: t, Repo: repo, base: origin.Tip("main")}
	r.must(err)
	t.Cleanup(func() { r.must(repo.Close()) })
	return r, repo.Remote(origin.URL, f.PersonalToken("acme"))
}

func TestBrowseFetchesOnlyTheContentThatIsRead(t *testing.T) {
	t.Parallel()
	files, f := forge.Files{}, forge.New(t)
	for i := range 200 {
		for range 40 {
			files[fmt.Sprintf("d%d/file%d", i%10, i)] += rand.Text()
		}
	}
	origin := f.CreateRepo("acme/app", files)
	r, remote := onForge(t, f, origin)
	// The second round follows another writer's commit.
	for round := range 2 {
		tip := origin.Tip("main")
		tree, err := remote.Browse(t.Context(), tip)
		r.must(err)
		if text, err := tree.ReadFile("d1/file11"); err != nil || string(text) != files["d1/file11"] {
			t.Errorf("read %q, %v", text, err)
		}
		commit, err := tree.Write(t.Context(), "Add\n", []File{{Path: fmt.Sprint("d2/new \"", round), Data: []byte("new")}, {Path: "d2/file2", Data: []byte(fmt.Sprint(round))}})
		r.must(err)
		update := []RefUpdate{{Ref: BranchRef("main"), Old: tip, New: commit}}
		r.must(remote.Update(t.Context(), update))

		files["d1/file11"] = fmt.Sprint("changed ", round)
		theirs := origin.Commit("acme", "main", forge.Files{"d1/file11": files["d1/file11"]})
		err = remote.Update(t.Context(), append(update, RefUpdate{Ref: "refs/looptick/a/1", New: commit, Force: true}))
		if _, refused := errors.AsType[*RefusedError](err); !refused || origin.Tip("main") != theirs || origin.Tip("refs/looptick/a/1") != "" {
			t.Errorf("a stale update gave %v", err)
		}
	}
	if got := len(origin.Files("main")); got != 202 || origin.Fetched() > 20_000 {
		t.Errorf("the branch has %d files, and %d bytes were fetched", got, origin.Fetched())
	}
	origin.Git("fsck", "--strict")

	// A commit that was browsed must not pass for a whole one.
	r.base = origin.Commit("acme", "main", forge.Files{"last": ""})
	r.must(remote.Fetch(t.Context(), r.base))
	if text, err := r.ReadFile(r.base, "d3/file13", 1<<20); err != nil || string(text) != files["d3/file13"] {
		t.Errorf("read %q, %v", text, err)
	}
}

func TestHistoryIsFetchedWholeOrUpToItsBound(t *testing.T) {
	f := forge.New(t)
	origin := f.CreateRepo("acme/app", forge.Files{"file": "one\n"})
	var script strings.Builder
	for i := range 450 {
		fmt.Fprintf(&script, "commit refs/heads/main\ncommitter A <a@example.com> %d +0000\ndata 0\n", i+1)
		if i == 0 {
			script.WriteString("from refs/heads/main^0\n")
		}
	}
	rig{T: t}.sh(origin.Dir, "git fast-import --quiet <<END\n"+script.String()+"END")
	origin.Git("tag", "old", "main~300")
	origin.Git("tag", "recent", "main~50")
	origin.Git("tag", "aside", origin.Commit("acme", "release", forge.Files{"fix": ""}))
	base := origin.Tip("main")
	origin.Commit("acme", "main", forge.Files{"later": ""})

	defer func(was int64) { maxHistory = was }(maxHistory)
	for _, test := range []struct {
		bound int64
		want  string
	}{
		{maxHistory, "451 false aside old recent recent-50 later"},
		{1, "100 true recent recent-50 later"},
	} {
		maxHistory = test.bound
		r, remote := onForge(t, f, origin)
		r.base = base
		r.must(remote.Fetch(t.Context(), base))
		got := r.sh(r.checkout(base), `git fsck --no-dangling; ! grep -rqs -e ghp_ -e 127.0.0.1 .git
			echo $(git rev-list --count HEAD; git rev-parse --is-shallow-repository; git tag; git describe --tags | cut -d- -f1,2; git diff --name-only HEAD...origin/main)`)
		if strings.TrimSpace(got) != test.want {
			t.Errorf("with a bound of %d: got %q, want %q", test.bound, got, test.want)
		}
	}
}

func TestTheTokenGoesOnlyToTheRepositorysOwnHost(t *testing.T) {
	t.Parallel()
	f := forge.New(t)
	lib := f.CreateRepo("acme/lib", forge.Files{"code": "the library\n"})
	// The other host serves the same repository to anyone.
	forgeURL, _ := url.Parse(lib.URL)
	var leaked atomic.Bool
	token := f.PersonalToken("acme")
	other := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(req *httputil.ProxyRequest) {
		leaked.CompareAndSwap(false, req.In.Header.Get("Authorization") != "")
		req.Out.URL.Scheme, req.Out.URL.Host = forgeURL.Scheme, forgeURL.Host
		req.Out.Header = http.Header{"Content-Type": req.In.Header["Content-Type"], "Git-Protocol": req.In.Header["Git-Protocol"]}
		req.Out.SetBasicAuth("anyone", token)
	}})
	defer other.Close()

	origin := f.CreateRepo("acme/app", forge.Files{"file": ""})
	commit := func(addresses map[string]string) string {
		script, modules := "", ""
		for name, address := range addresses {
			modules += fmt.Sprintf("[submodule %q]\n\tpath = %[1]s\n\turl = %s\n", name, address)
			script += fmt.Sprintf("M 160000 %s %s\n", lib.Tip("main"), name)
		}
		origin.Commit("acme", "main", forge.Files{gitmodules: modules})
		rig{T: t}.sh(origin.Dir, "git fast-import --quiet <<END\ncommit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata 0\nfrom refs/heads/main^0\n"+script+"END")
		return origin.Tip("main")
	}
	commit(map[string]string{"relative": "../lib.git", "ssh": "git@" + forgeURL.Hostname() + ":acme/lib.git", "foreign": other.URL + "/acme/lib.git"})
	r, remote := onForge(t, f, origin)
	r.must(remote.Fetch(t.Context(), r.base))
	if got := r.sh(r.checkout(r.base), "cat */code; ! grep -rqs -i -e ghp_ -e authorization ."); got != strings.Repeat("the library\n", 3) || leaked.Load() {
		t.Errorf("got %q; the other host saw a token: %v", got, leaked.Load())
	}

	// Nor does it follow a redirect there.
	moved := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, other.URL+req.URL.RequestURI(), http.StatusMovedPermanently)
	}))
	defer moved.Close()
	second, _ := onForge(t, f, origin)
	if tip, err := second.Remote(moved.URL+"/acme/lib.git", token).Tip(t.Context(), BranchRef("main")); tip != lib.Tip("main") || err != nil || leaked.Load() {
		t.Errorf("got %q, %v; the other host saw a token: %v", tip, err, leaked.Load())
	}

	r.base = commit(map[string]string{"relative": lib.Dir})
	r.must(remote.Fetch(t.Context(), r.base))
	if err := r.Checkout(t.Context(), filepath.Join(t.TempDir(), "work"), View{Start: r.base, Commit: r.base}); !errors.Is(err, ErrIncomplete) {
		t.Errorf("a submodule in a folder of this machine gave %v", err)
	}
}

func TestResolveAddress(t *testing.T) {
	for _, test := range [][3]string{
		{"https://example.com/acme/app.git", "../lib.git", "https://example.com/acme/lib.git"},
		{"https://example.com/acme/app/", "../../other/lib", "https://example.com/other/lib"},
		{"git@example.com:acme/app.git", "../../other/lib.git", "git@example.com:other/lib.git"},
		{"/srv/app", "./lib", "/srv/app/lib"},
		{"/srv/app", "https://example.com/lib", "https://example.com/lib"},
	} {
		if got := resolveAddress(test[0], test[1]); got != test[2] {
			t.Errorf("%s from %s: got %s, want %s", test[1], test[0], got, test[2])
		}
	}
}
