package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// self is the test binary, by a path that works in a folder closed to its user.
const self = "/proc/self/exe"

func TestTokenIsNotInProc(t *testing.T) {
	const token = "made-up-token-in-proc"
	// The script reads its own environment and those of three ancestors.
	script := scriptVariable + `=exec 2>/dev/null; p=$$; for _ in 1 2 3 4; do
		tr '\0' '\n' </proc/$p/environ | grep -e ^SANDBOX_TEST_TOKEN= -e ^TERM=dumb
		p=$(sed -n 's/^PPid:\t//p' /proc/$p/status); done`
	exe, err := os.Open(self)
	check(t, err)
	defer closeAll(exe)
	// In the second, the shell stays, as a grandparent.
	for _, start := range []string{"exec /proc/self/fd/3", "/proc/self/fd/3; true"} {
		cmd := exec.Command("sh", "-c", start)
		cmd.Env, cmd.ExtraFiles = []string{"SANDBOX_TEST_TOKEN=" + token, script}, []*os.File{exe}
		out, err := cmd.CombinedOutput()
		if err != nil || strings.Contains(string(out), cmd.Env[0]) || !strings.Contains(string(out), "TERM=dumb") {
			t.Errorf("%s: %v\n%s", start, err, out)
		}
	}
}

func TestBoxesKeepApart(t *testing.T) {
	s, agent := open(t, Options{})
	other, err := s.Box("check")
	check(t, err)
	if again, _ := s.Box("check"); again != other {
		t.Error("one name gave two boxes")
	}
	write(t, s.Private()+"/a", "classified", 0o644)
	write(t, other.Dir()+"/a", "classified", 0o644)
	all := fmt.Sprintf("cat %s/a %s/a %s/a %s/a 2>/dev/null", other.Home(), other.Temp(), other.Dir(), s.Private())
	if out := sh(t, other, `printf classified | tee ~/a >"$TMPDIR/a"; `+all); out != strings.Repeat("classified", 3) {
		t.Errorf("the owner read %q", out)
	}
	if out := sh(t, agent, all+"; touch "+s.Tools()+"/a 2>/dev/null && echo wrote"); out != "" {
		t.Errorf("another box got %q", out)
	}
}

func TestSitesKeepApart(t *testing.T) {
	_, first := open(t, Options{})
	_, second := open(t, Options{})
	sh(t, first, "echo classified >~/a")
	if out := sh(t, second, "cat "+first.Home()+"/a"); strings.Contains(out, "classified") {
		t.Error("one site's agent read another's HOME")
	}
	if first.account.separate() && first.account == second.account {
		t.Error("two sites share a user")
	}
}

func TestOnlyTheInstallBoxWritesTools(t *testing.T) {
	s, agent := open(t, Options{})
	install, err := s.Box("install")
	check(t, err)
	dir := s.Tools() + "/program"
	check(t, errors.Join(mkdir(dir, 0o755), install.Own(dir)))
	script := fmt.Sprintf("exec 2>/dev/null; echo $USER >>%s/file; cat %[1]s/file", dir)
	if out := sh(t, install, script) + sh(t, agent, script); out != "looptick-install\nlooptick-install\n" {
		t.Errorf("got %q", out)
	}
}

func TestCommandHoldsNoPrivilege(t *testing.T) {
	s, b := open(t, Options{})
	out := sh(t, b, "cat /proc/self/status")
	for _, want := range []string{"CapPrm:\t0000000000000000", "CapAmb:\t0000000000000000", "NoNewPrivs:\t1"} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing from:\n%s", want, out)
		}
	}
	if !b.account.separate() {
		return
	}
	script := fmt.Sprintf("exec 2>/dev/null; id -u; id -G; ln -s / %s && echo linked; touch %s/a && echo wrote", s.Work(), b.Dir())
	if out, want := sh(t, b, script), fmt.Sprintf("%d\n%d\n", b.account.UID, b.account.GID); out != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

// orphan returns a script that leaves a process behind in another session, and a
// function that fails unless that process has gone. It holds a named pipe open,
// as its id would mean nothing outside a PID namespace.
func orphan(t *testing.T) (script string, gone func()) {
	t.Helper()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	dir := publicDir(t)
	t.Setenv(sharedVariable, dir)
	check(t, errors.Join(syscall.Mkfifo(dir+"/pipe", 0), os.Chmod(dir+"/pipe", 0o666)))
	pipe, err := os.OpenFile(dir+"/pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	check(t, err)
	t.Cleanup(func() { closeAll(pipe) })
	script = fmt.Sprintf(`cd %s; (setsid sh -c 'trap "" TERM; exec 9>pipe; echo alive >&9; touch ready; exec sleep 60' &)
		until [ -e ready ]; do sleep 0.01; done; echo started`, dir)
	return script, func() {
		t.Helper()
		check(t, pipe.SetReadDeadline(time.Now().Add(20*time.Second)))
		if said, err := io.ReadAll(pipe); err != nil || string(said) != "alive\n" {
			t.Errorf("the orphan said %q, then %v", said, err)
		}
	}
}

func TestOrphanIsKilled(t *testing.T) {
	_, b := open(t, Options{})
	script, gone := orphan(t)
	if exit, out := run(t, b, Command{Args: Shell(script)}); exit != (Exit{}) || out != "started\n" {
		t.Errorf("got %+v and %q", exit, out)
	}
	gone()
}

func TestKilledParentLeavesNothing(t *testing.T) {
	t.Setenv("TMPDIR", publicDir(t))
	script, gone := orphan(t)
	parent := exec.Command(self)
	parent.Env = append(os.Environ(), scriptVariable+"="+script+"; sleep 60")
	stdout, err := parent.StdoutPipe()
	check(t, err)
	check(t, parent.Start())
	var root, started string
	_, err = fmt.Fscan(bufio.NewReader(stdout), &root, &started)
	check(t, err)

	open(t, Options{})
	if _, err := os.Stat(root); err != nil {
		t.Errorf("a live site was swept: %v", err)
	}
	check(t, parent.Process.Kill())
	_ = parent.Wait()
	gone()
	open(t, Options{For: "something else"})
	if _, err := os.Stat(root); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a dead site was not swept: %v", err)
	}
}
