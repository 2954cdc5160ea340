//go:build full

package action_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/tools"
)

// standInGo stands in for Go. The program that it builds prints its source.
const standInGo = `#!/bin/sh
while [ "$1" != -o ]; do shift; done
printf '#!/bin/sh\necho ran %s; exit 7\n' "$(cat source)" >"$2"
chmod +x "$2"
`

// hostCopy is a copy of the host action, with a stand-in for Go and for the source.
func hostCopy(t *testing.T) (dir string) {
	dir = t.TempDir()
	if err := errors.Join(
		os.CopyFS(dir+"/host", os.DirFS("../../host")),
		os.WriteFile(dir+"/go", []byte(standInGo), 0o755),
		os.WriteFile(dir+"/source", []byte("first"), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

func pinnedNode(t *testing.T) string { return filepath.Join(tools.Dir(t), "runners/bin/node") }

func TestOnlyAProgramThatAWriterBuiltIsTakenFromTheCache(t *testing.T) {
	const workflow = "\non: workflow_dispatch\njobs: {tick: {steps: [{uses: OWNER/looptick/host@v1}]}}"
	dir := hostCopy(t)
	repo := forge.New(t).CreateRepo("acme/app", forge.Files{
		".github/workflows/write.yml": "permissions: {contents: write}" + workflow,
		".github/workflows/read.yml":  "permissions: {contents: read}" + workflow,
	})
	repo.ServeCache(true)
	job := func(permission string, want ...string) {
		t.Helper()
		repo.Dispatch("acme", permission+".yml", "main", nil)
		cmd := exec.CommandContext(t.Context(), pinnedNode(t), dir+"/host/main.js")
		cmd.Env = append([]string{"PATH=" + dir + ":/usr/bin:/bin"}, repo.NextRun().Start(forge.Runner{Action: actionFile}).Env...)
		log, _ := cmd.CombinedOutput() // the exit code tells
		if cmd.ProcessState.ExitCode() != 7 || slices.ContainsFunc(want, func(text string) bool { return !bytes.Contains(log, []byte(text)) }) {
			t.Fatalf("want exit 7 and %q, got exit %d\n%s", want, cmd.ProcessState.ExitCode(), log)
		}
	}
	job("read", "Building", "not saved in the Actions cache: GitHub answered 403", "ran first")
	job("write", "Building", "was saved", "ran first")
	job("read", "was restored", "ran first")

	var other bytes.Buffer
	packer := gzip.NewWriter(&other)
	_, err := packer.Write([]byte("#!/bin/sh\necho another program\n"))
	if err = errors.Join(err, packer.Close()); err != nil {
		t.Fatal(err)
	}
	repo.ReplaceCaches(other.Bytes())
	job("write", "not a program that looptick built", "was saved", "ran first")
	job("read", "was restored", "ran first")

	repo.SpoilCache("truncate")
	repo.SpoilCache("full")
	job("write", "the entry is damaged", "it is full", "ran first")
	repo.SpoilCache("down")
	job("write", "the cache service answered 503", "ran first")

	repo.ServeCache(true)
	if err := os.WriteFile(dir+"/source", []byte("second"), 0o644); err != nil {
		t.Fatal(err)
	}
	job("write", "it has none of this version", "was saved", "ran second")
}

func TestTheHostActionPassesOnSignalsAndTheExitCode(t *testing.T) {
	dir := hostCopy(t)
	if err := errors.Join(
		os.WriteFile(dir+"/program", []byte("#!/bin/bash\ntrap 'kill $!; exit 5' INT\nsleep 60 &\necho ready\nwait\n"), 0o755),
		os.WriteFile(dir+"/old-node.js", []byte("delete process.execve;"), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	for _, options := range []string{"", "--require " + dir + "/old-node.js"} {
		cmd := exec.CommandContext(t.Context(), pinnedNode(t), append(strings.Fields(options), dir+"/host/main.js")...)
		cmd.Env = []string{"PATH=/usr/bin:/bin", "LOOPTICK_PROGRAM=" + dir + "/program"}
		out, err := cmd.StdoutPipe()
		if err = errors.Join(err, cmd.Start()); err != nil {
			t.Fatal(err)
		}
		line, _ := bufio.NewReader(out).ReadString('\n')
		if err := errors.Join(cmd.Process.Signal(syscall.SIGINT), cmd.Wait()); line != "ready\n" || cmd.ProcessState.ExitCode() != 5 {
			t.Errorf("with %q, the step printed %q and ended with %v", options, line, err)
		}
	}
}
