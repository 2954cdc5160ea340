package program

import (
	"os"
	"os/exec"
	"testing"
)

// ReleasedCommit is the release whose workflows, definitions and state must keep working.
const ReleasedCommit = "382fb9152731604295facb8b0b421388949b5550"

// Released builds that release from this repository's history. It returns a folder with its source, and its program as looptick.
func Released(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "looptick-released-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	// The tests may run as root in another user's clone.
	build := exec.Command("sh", "-ec", `
		git -c safe.directory='*' -C ../.. archive --output "$1/source.tar" "$2"
		cd "$1" && tar -xf source.tar && go build -o looptick ./cmd/looptick && chmod 755 . looptick`, "sh", dir, ReleasedCommit)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the release, which a shallow clone lacks: %v\n%s", err, out)
	}
	return dir
}
