// Package tools gives the tests that carry the build tag "full" the pinned
// tools that .ci/tools installs. A missing tool fails the test.
package tools

import (
	"net"
	"os"
	"path/filepath"
	"testing"
)

// Dir returns the folder that holds all the tools. Any user can read it.
func Dir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("LOOPTICK_TEST_TOOLS")
	if dir == "" {
		t.Fatal("LOOPTICK_TEST_TOOLS is not set: run this test through .ci/test-full")
	}
	return dir
}

// Claude returns the folder to put first on PATH for the pinned Claude Code. In
// a container it works when Dir is mounted at the same path.
func Claude(t testing.TB) string {
	t.Helper()
	requireLoopbackOnly(t)
	return filepath.Dir(installed(t, "npm/node_modules/.bin/claude"))
}

// Agents returns what to put first on PATH for all the pinned agent programs,
// and for the Node.js that some of them need.
func Agents(t testing.TB) string {
	t.Helper()
	return Claude(t) + ":" + installed(t, "agents/node_modules/.bin") + ":" + installed(t, "runners/bin")
}

// Act returns the path of the pinned act, which runs workflows.
func Act(t testing.TB) string {
	t.Helper()
	requireLoopbackOnly(t)
	return installed(t, "act/bin/act")
}

// Module returns a fresh, writable copy of github.com/google/uuid v1.6.0: a
// real Go module with tests and no dependencies.
func Module(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(installed(t, "module"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Payloads returns the path of GitHub's example webhook payloads: a JSON array
// of events, each with its name and examples.
func Payloads(t testing.TB) string {
	t.Helper()
	return installed(t, "payloads/node_modules/@octokit/webhooks-examples/api.github.com/index.json")
}

func installed(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Dir(t), name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("a tool is missing, so run .ci/tools: %v", err)
	}
	return path
}

// requireLoopbackOnly keeps a real agent program from reaching a real service.
func requireLoopbackOnly(t testing.TB) {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		// Some kernels put idle tunnel devices in every namespace.
		if i.Flags&net.FlagLoopback == 0 && i.Flags&net.FlagUp != 0 {
			t.Fatalf("the network interface %s is up, and this test may have only loopback: run it through .ci/test-full", i.Name)
		}
	}
}
