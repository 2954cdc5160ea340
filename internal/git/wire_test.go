package git

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/testing/forge"
)

func TestBrowseFetchesOnlyWhatIsRead(t *testing.T) {
	t.Parallel()
	files, f := forge.Files{}, forge.New(t)
	for i := range 200 {
		files[fmt.Sprintf("d%d/e%d/file", i%10, i)] = rand.Text() + rand.Text()
	}
	origin := f.CreateRepo("acme/app", files)
	repo, err := NewRepo(t.Context(), filepath.Join(t.TempDir(), "git"), nil)
	r := rig{T: t, Repo: repo}
	r.must(err)
	t.Cleanup(func() { r.must(repo.Close()) })
	remote := repo.Remote(origin.URL, f.PersonalToken("acme"))

	// The second round follows another writer's commit.
	for round := range 2 {
		tip, err := remote.Tip(t.Context(), BranchRef("main"))
		r.must(err)
		tree, err := remote.Browse(t.Context(), tip)
		r.must(err)
		if text, err := tree.ReadFile("d1/e11/file"); err != nil || string(text) != files["d1/e11/file"] {
			t.Errorf("read %q, %v", text, err)
		}
		commit, err := tree.Write(t.Context(), "Add\n", []File{{Path: fmt.Sprint("d2/e2/new", round), Data: []byte("new")}})
		r.must(err)
		update := []RefUpdate{{Ref: BranchRef("main"), Old: tip, New: commit}}
		r.must(remote.Update(t.Context(), update))
		files["d1/e11/file"] = fmt.Sprint("changed ", round)
		theirs := origin.Commit("acme", "main", forge.Files{"d1/e11/file": files["d1/e11/file"]})

		err = remote.Update(t.Context(), append(update, RefUpdate{Ref: "refs/looptick/a/1", New: commit, Blind: true}))
		if _, refused := errors.AsType[*RefusedError](err); !refused || origin.Tip("main") != theirs || origin.Tip("refs/looptick/a/1") != "" {
			t.Errorf("a stale update gave %v", err)
		}
	}
	if got := len(origin.Files("main")); got != 202 || origin.Fetched() > 8000 {
		t.Errorf("the branch has %d files, and %d bytes were fetched", got, origin.Fetched())
	}
	origin.Git("fsck", "--strict")
}

func TestWireTakesNoPartOfAnAnswerForAll(t *testing.T) {
	const ref = "1111111111111111111111111111111111111111 refs/heads/main"
	v2 := packet("version 2") + flushPacket
	for _, test := range []struct{ greeting, answer, want string }{
		{v2, packet(ref) + flushPacket, ref},
		{v2, "", "broke off"},
		{v2, packet(ref), "broke off"},
		{v2, packet(ref)[:20], "broke off"},
		{v2, packet("ERR too busy"), "too busy"},
		{"<html>Sign in</html>", "", "not in git's protocol"},
		{packet(ref) + flushPacket, "", "version 2"},
	} {
		mux := http.NewServeMux()
		mux.Handle("GET /old/", http.RedirectHandler("/new"+greeting(uploadPack), http.StatusMovedPermanently))
		mux.HandleFunc("GET /new/", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, test.greeting) })
		mux.HandleFunc("POST /new/", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, test.answer) })
		server := httptest.NewServer(mux)
		var lines []string
		err := (&wire{url: server.URL + "/old"}).command(t.Context(), "made-up", "ls-refs", nil, func(p *packets) (err error) {
			lines, err = p.lines("")
			return err
		})
		server.Close()
		if got := fmt.Sprint(lines, err); !strings.Contains(got, test.want) {
			t.Errorf("%q, %q: got %s, want %s", test.greeting, test.answer, got, test.want)
		}
	}
}

func TestAServersFailureIsToldInItsWords(t *testing.T) {
	r := newRig(t)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, packet("version 2")+flushPacket)
	})
	mux.HandleFunc("POST /", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, packet("packfile")+packet("\x01PACK")+packet("\x03out of memory"))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	if err := r.Remote(server.URL, "made-up").Fetch(t.Context(), r.base); err == nil || !strings.Contains(err.Error(), "out of memory") {
		t.Errorf("got %v", err)
	}
}

func TestABusyServerIsNotAskedBeforeItsTime(t *testing.T) {
	r := newRig(t)
	for wait, want := range map[int]string{1: "<nil>", 3600: "answered 429"} {
		var refusals atomic.Int32
		opens := sync.OnceValue(func() time.Time { return time.Now().Add(time.Duration(wait) * time.Second) })
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			switch {
			case time.Until(opens()) > 0:
				refusals.Add(1)
				w.Header().Set("Retry-After", fmt.Sprint(wait))
				w.WriteHeader(http.StatusTooManyRequests)
			case req.Method == http.MethodGet:
				_, _ = io.WriteString(w, packet("version 2")+flushPacket)
			default:
				_, _ = io.WriteString(w, flushPacket)
			}
		}))
		_, err := r.Remote(server.URL, "made-up").Tip(t.Context(), BranchRef("main"))
		server.Close()
		if refusals.Load() != 1 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("Retry-After: %d: refused %d times, then got %v; want one refusal, and %s", wait, refusals.Load(), err, want)
		}
	}
}
