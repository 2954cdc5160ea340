package action_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/looptick/looptick/internal/testing/program"
)

// sudoRS stands in for the sudo of Ubuntu 26.04, which takes -E and drops the environment all the same.
const sudoRS = `#!/bin/sh
echo "sudo $*" >&2
while [ "${1#-}" != "$1" ]; do shift; done
exec env -i PATH=/usr/bin:/bin "$@"
`

func TestTheHostActionGetsItsVariablesThroughSudo(t *testing.T) {
	bin, err := os.MkdirTemp("/tmp", "looptick-sudo-") // Another user may be unable to enter t.TempDir.
	t.Cleanup(func() { _ = os.RemoveAll(bin) })
	if err = errors.Join(err, os.Chmod(bin, 0o755), os.WriteFile(filepath.Join(bin, "sudo"), []byte(sudoRS), 0o755)); err != nil {
		t.Fatal(err)
	}
	script, err := os.ReadFile("../../host/run.sh")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-c", string(script))
	// The step names a wrong command only once it has found the runner's variables and the token.
	cmd.Dir, cmd.Env = bin, []string{
		"PATH=" + bin + ":/usr/bin:/bin", "RUNNER_OS=Linux", "LOOPTICK_PROGRAM=" + program.Path(),
		"GITHUB_EVENT_NAME=push", "GITHUB_REPOSITORY=acme/widget", "INPUT_GITHUB-TOKEN=made-up-token", "INPUT_COMMAND=a=$(b)\nc",
	}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	var arguments strings.Builder
	cmd.Stderr = &arguments
	if out, err := cmd.Output(); !strings.Contains(string(out), `the input command is "a=$(b) …"`) {
		t.Errorf("the step printed %q, %v", out, err)
	}
	if got, want := arguments.String(), "sudo -n "+program.Path()+" action --env-from-stdin\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
