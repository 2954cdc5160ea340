//go:build full

package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestImageGivesAnOrdinaryUserTheToolchains(t *testing.T) {
	image := Build(t)
	if want := []string{"/usr/local/bin/looptick", "action"}; !slices.Equal(image.entrypoint, want) {
		t.Errorf("entrypoint = %q, want %q", image.entrypoint, want)
	}
	code, log := image.Run(t, Container{}, "sh", "-exc", `
		test "$(id -u)" = 0
		for role in agent check judge install; do test "$(id -u looptick-$role)" -gt 52000; test "$(id -g looptick-$role)" -gt 52000; done
		setpriv --reuid looptick-check --regid looptick-check --clear-groups env HOME=/home/looptick-check sh -exc '
			cd
			/proc/self/exe -c true
			looptick --version; git --version; make --version; node --version; npm --version
			test "$(go env GOPATH)" = "$HOME/go"
			echo "int main(void) { return 0; }" >a.c; cc a.c; ./a.out
			python3 -m venv v; v/bin/pip --version
			test -s /etc/ssl/certs/ca-certificates.crt
			IFS=:; for dir in $PATH; do test ! -w "$dir"; done'`)
	if code != 0 {
		t.Errorf("exit %d\n%s", code, log)
	}
}

func TestContainerGetsItsMountsEnvironmentAndCapabilities(t *testing.T) {
	dir := t.TempDir()
	c := Container{Env: []string{"INPUT_A-B=x, y\nz"}, Mounts: []Mount{{Source: dir, Target: "/github"}}}
	code, log := Build(t).Run(t, c, "bash", "-c", "printenv INPUT_A-B >/github/out; grep CapEff /proc/self/status; exit 3")
	if code != 3 || !strings.Contains(log, "00000000a80425fb") {
		t.Errorf("want exit 3 and Docker's capabilities, got exit %d\n%s", code, log)
	}
	if got, err := os.ReadFile(filepath.Join(dir, "out")); string(got) != "x, y\nz\n" {
		t.Errorf("the input arrived as %q, %v", got, err)
	}
}

func TestRegistryInstallsClaudeInTheImage(t *testing.T) {
	code, log := Build(t).Run(t, Container{Env: []string{"npm_config_registry=" + Registry(t)}},
		"setpriv", "--reuid", "looptick-install", "--regid", "looptick-install", "--clear-groups", "sh", "-ec", `
		export HOME=/home/looptick-install
		npm install --global --prefix ~/agents --no-audit --no-fund @anthropic-ai/claude-code
		env -i HOME="$HOME" ~/agents/bin/claude --version`)
	if code != 0 || !strings.Contains(log, "(Claude Code)") {
		t.Errorf("exit %d\n%s", code, log)
	}
}

func TestModuleBuildsWithNoNetwork(t *testing.T) {
	cmd := exec.Command("go", "test", "-run", "TestCoding", "-v", ".")
	cmd.Dir = Module(t)
	if log, err := output(cmd); !strings.Contains(log, "--- PASS: TestCoding") {
		t.Errorf("%v\n%s", err, log)
	}
}
