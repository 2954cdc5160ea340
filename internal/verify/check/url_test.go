package check

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/workspace"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		fmt.Println("starting")
		time.Sleep(2 * probeEvery)
		fmt.Println(http.ListenAndServe(os.Args[2], pages()))
		os.Exit(1)
	}
	m.Run()
}

func pages() http.Handler {
	var warm atomic.Bool
	mux := http.NewServeMux()
	mux.HandleFunc("/ok", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no database", http.StatusInternalServerError)
	})
	mux.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/to", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.RawQuery, http.StatusFound) })
	mux.HandleFunc("/warming", func(w http.ResponseWriter, _ *http.Request) {
		if !warm.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	return mux
}

func freeAddress(t *testing.T) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, l.Close())
	return l.Addr().String()
}

const ample, brief = spec.Duration(time.Minute), spec.Duration(300 * time.Millisecond)

func TestURL(t *testing.T) {
	server, other := httptest.NewServer(pages()), httptest.NewServer(pages())
	defer server.Close()
	defer other.Close()
	co := Checkout{workspace.Shell{Dir: t.TempDir()}}
	for path, why := range map[string]string{"/ok": "", "/to?/ok": "", "/broken": "HTTP 500\nno database", "/to?" + other.URL + "/ok": "HTTP 302"} {
		expect(t, co, spec.Check{URL: server.URL + path, Timeout: ample}, why)
	}
	expect(t, co, spec.Check{URL: server.URL + "/silent", Timeout: brief}, "no answer in time")
	expect(t, co, spec.Check{URL: "http://" + freeAddress(t), Timeout: ample}, "refused")
	expect(t, co, spec.Check{URL: server.URL + "/ok", Serve: "sleep 60", Timeout: ample}, "something else already answers")
}

func TestServe(t *testing.T) {
	site, err := sandbox.Open(sandbox.Options{})
	must(t, err)
	defer func() { must(t, site.Close()) }()
	box, err := site.Box("check")
	must(t, err)
	// The server is this test's program, copied to where the box's user can run it.
	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	must(t, os.MkdirAll(site.Work(), 0o755))
	must(t, os.WriteFile(filepath.Join(site.Work(), "server"), program, 0o755))
	must(t, box.Own(site.Work()))

	for _, c := range []struct {
		serve, path, why string
		timeout          spec.Duration
	}{
		{"./server serve ADDRESS", "/warming", "", ample},
		{"./server serve ADDRESS & wait", "/broken", "HTTP 500\nstarting\nno database", ample},
		{"echo no config; exit 3", "/ok", "(exit 3) before the address answered; it must stay in the foreground\nno config", ample},
		{"sleep 60", "/ok", "not ready within 300ms", brief},
	} {
		address := freeAddress(t)
		check := spec.Check{URL: "http://" + address + c.path, Serve: strings.ReplaceAll(c.serve, "ADDRESS", address), Timeout: c.timeout}
		expect(t, Checkout{workspace.Shell{Box: box, Dir: site.Work()}}, check, c.why)
		if reply := fetch(t.Context(), check.URL); reply.status != 0 {
			t.Errorf("%s still answers after its check", c.serve)
		}
	}
}
