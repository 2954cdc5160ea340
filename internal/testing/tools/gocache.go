package tools

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// GoCache returns a GOCACHE that any user can write to, and in which package testing
// is compiled and vetted. A check gets an empty HOME, where Go would
// spend most of a test's time on that.
func GoCache(t testing.TB) string {
	t.Helper()
	cache, err := os.MkdirTemp("/tmp", "looptick-go-cache-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(cache) })
	// The lock makes a second test wait for the first's work, and not repeat it.
	seed := filepath.Join(Dir(t), "corpus-go-cache")
	cmd := exec.Command("flock", seed+".lock", "sh", "-ec", `
		printf 'package warm\nimport _ "testing"\n' >warm_test.go
		go test warm_test.go
		cp -R "$GOCACHE/." "$1"
		chmod -R a+rwX "$1"`, "sh", cache)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "GOFLAGS=", "CGO_ENABLED=", "GOCACHE="+seed)
	if _, err := output(cmd); err != nil {
		t.Fatal(err)
	}
	return cache
}

// WarmGo puts a go in the folder bin that always uses a GoCache, since checks are not given that variable.
// The cache is kept in a folder that checks may write to.
func WarmGo(t testing.TB, bin, writable string) {
	t.Helper()
	cache := filepath.Join(writable, "go-cache")
	script := "#!/bin/sh\nGOCACHE=" + cache + " exec " + Dir(t) + "/go/bin/go \"$@\"\n"
	if err := errors.Join(os.Rename(GoCache(t), cache), os.WriteFile(filepath.Join(bin, "go"), []byte(script), 0o755)); err != nil {
		t.Fatal(err)
	}
}
