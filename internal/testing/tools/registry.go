package tools

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Registry serves the pinned Claude Code, and nothing else, as an npm registry
// on loopback. It returns the URL for npm_config_registry.
func Registry(t testing.TB) string {
	t.Helper()
	requireLoopbackOnly(t)
	mux := http.NewServeMux()
	mux.Handle("GET /tarballs/", http.FileServer(http.Dir(installed(t, "npm"))))
	modules := installed(t, "npm/node_modules")
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		manifest, err := os.ReadFile(filepath.Join(modules, r.URL.Path, "package.json"))
		if err != nil || !strings.HasPrefix(r.URL.Path, "/@anthropic-ai/") {
			http.NotFound(w, r)
			return
		}
		var p struct{ Name, Version string }
		if err := json.Unmarshal(manifest, &p); err != nil {
			t.Errorf("registry: %s: %v", r.URL.Path, err)
		}
		tarball := fmt.Sprintf("http://%s/tarballs/%s-%s.tgz", r.Host, strings.NewReplacer("@", "", "/", "-").Replace(p.Name), p.Version)
		// A version's entry is its manifest with one more field.
		_, fields, _ := strings.Cut(string(manifest), "{")
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"name":%[1]q,"dist-tags":{"latest":%[2]q},"versions":{%[2]q:{"dist":{"tarball":%[3]q},%[4]s}}`,
			p.Name, p.Version, tarball, fields)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}
