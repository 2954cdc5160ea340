// Package program builds looptick for the tests that start it hundreds of times.
// A test binary could stand in for it, but the rig's libraries make that start
// three times as slowly.
package program

import (
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	_ "github.com/looptick/looptick/internal/cli" // so that a change to the program ends the tests' cached results
)

// Shared is a variable that lists folders in which this build lets sandboxed commands write, so that a test can see what they did.
const Shared = "SHARED"

var path string

// Path returns the program's file, while Run is running.
func Path() string { return path }

// Run is m.Run with looptick first on PATH.
func Run(m *testing.M) {
	// Not under TMPDIR, which other users may be unable to enter.
	dir, err := os.MkdirTemp("/tmp", "looptick-program-")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path = filepath.Join(dir, "looptick")
	// Unlike `go build`, this keeps the linked program in Go's cache, for the next package's tests.
	build := exec.Command("go", "run", "-exec=cp", "-ldflags=-X github.com/looptick/looptick/internal/sys/sandbox.WritableVariable="+Shared, "github.com/looptick/looptick/cmd/looptick", path)
	build.Stderr = os.Stderr
	if err := errors.Join(build.Run(), os.Chmod(dir, 0o755), os.Chmod(path, 0o755), os.Setenv("PATH", dir+":"+os.Getenv("PATH"))); err != nil {
		log.Panic("building looptick: ", err)
	}
	// Some scenarios mostly wait, so by default more run at once than there are cores.
	if err := flag.Set("test.parallel", strconv.Itoa(max(6, runtime.GOMAXPROCS(0)))); err != nil {
		log.Panic(err)
	}
	m.Run()
}
