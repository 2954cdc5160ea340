package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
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
	s, _ := open(t, Options{})
	const token = "made-up-token-in-proc"
	// The script reads its own environment and those of three ancestors.
	script := scriptVariable + `=exec 2>/dev/null; p=$$; for _ in 1 2 3 4; do
		tr '\0' '\n' </proc/$p/environ | grep -e ^SANDBOX_TEST_TOKEN= -e ^TERM=dumb
		p=$(sed -n 's/^PPid:\t//p' /proc/$p/status); done`
	exe, err := os.Open(self)
	check(t, err)
	defer closeAll(exe)
	starts := []string{"exec /proc/self/fd/3"}
	if len(s.Gaps()) == 0 {
		starts = append(starts, "/proc/self/fd/3; true") // the shell stays, as a grandparent
	}
	for _, start := range starts {
		cmd := exec.Command("sh", "-c", start)
		cmd.Env, cmd.ExtraFiles = []string{"SANDBOX_TEST_TOKEN=" + token, script}, []*os.File{exe}
		out, err := cmd.CombinedOutput()
		if err != nil || strings.Contains(string(out), cmd.Env[0]) || !strings.Contains(string(out), "TERM=dumb") {
			t.Errorf("%s: %v\n%s", start, err, out)
		}
	}
}

// TestDial is a command for other tests: it connects to the socket they name.
func TestDial(t *testing.T) {
	path := os.Getenv("SANDBOX_TEST_SOCKET")
	if path == "" {
		t.Skip("run by TestHiddenPaths")
	}
	conn, err := net.Dial("unix", path)
	check(t, err)
	check(t, conn.Close())
}

func TestHiddenPaths(t *testing.T) {
	dir := publicDir(t)
	check(t, mkdir(dir+"/folder", 0o777))
	write(t, dir+"/folder/file", "classified", 0o666)
	write(t, dir+"/file", "classified", 0o666)
	write(t, dir+"/open", "public", 0o666)
	check(t, os.Symlink(dir+"/hidden.sock", dir+"/link"))
	for _, name := range []string{"/hidden.sock", "/open.sock"} {
		listener, err := net.Listen("unix", dir+name)
		check(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		check(t, os.Chmod(dir+name, 0o777))
	}
	s, b := open(t, Options{Hide: []string{dir + "/folder", dir + "/folder/file", dir + "/file", dir + "/link", dir + "/absent"}, Lock: true})
	isolates(t, s)
	if gaps := s.Gaps(); len(gaps) > 0 {
		t.Errorf("gaps: %q", gaps)
	}

	script := `cd "$DIR"; cat open file folder/file; echo x >>file; touch folder/new
		umount file; cat file; unshare -Urm sh -c 'umount file; cat file'`
	if out := sh(t, b, script, "DIR="+dir); strings.Contains(out, "classified") || !strings.Contains(out, "public") {
		t.Errorf("got %q", out)
	}
	exe, err := os.ReadFile(self)
	check(t, err)
	dial := []string{write(t, s.Tools()+"/dial", string(exe), 0o755), "-test.run=^TestDial$"}
	for name, reachable := range map[string]bool{"/open.sock": true, "/hidden.sock": false} {
		if exit, out := run(t, b, Command{Args: dial, Env: []string{"SANDBOX_TEST_SOCKET=" + dir + name}}); (exit.Code == 0) != reachable {
			t.Errorf("%s: %+v\n%s", name, exit, out)
		}
	}

	check(t, s.Close())
	if info, err := os.Stat(dir + "/file"); err != nil || info.Mode() != 0o666 || info.Size() != int64(len("classified")) {
		t.Errorf("the hidden file changed: %v, %v", info, err)
	}
	if _, err := os.Stat(dir + "/folder/new"); err == nil {
		t.Error("the hidden folder was written to")
	}
}

func TestGapsNameWhatStaysOpen(t *testing.T) {
	dir := publicDir(t)
	file := write(t, dir+"/file", "classified", 0o644)
	s, b := open(t, Options{Hide: []string{file}})
	if out := sh(t, b, "cat "+file); (out == "classified") != (len(s.Gaps()) > 0) {
		t.Errorf("read %q, with gaps %q", out, s.Gaps())
	}
}

func TestReadOnlyFolder(t *testing.T) {
	dir := publicDir(t)
	check(t, os.Chmod(dir, 0o755))
	write(t, dir+"/file", "original", 0o644)
	hidden := write(t, dir+"/config", "classified", 0o644)
	s, b := open(t, Options{ReadOnly: []string{dir}, Hide: []string{hidden}, Lock: true})
	isolates(t, s)
	if out := sh(t, b, `exec 2>/dev/null; cd "$DIR"; echo x >>file; rm file; touch new; cat file config; ls`, "DIR="+dir); out != "originalconfig\nfile\n" {
		t.Errorf("got %q", out)
	}
}

func TestBoxesKeepApart(t *testing.T) {
	s, agent := open(t, Options{})
	isolates(t, s)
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

func TestOnlyTheInstallBoxWritesTools(t *testing.T) {
	s, agent := open(t, Options{})
	isolates(t, s)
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
	open(t, Options{})
	if _, err := os.Stat(root); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a dead site was not swept: %v", err)
	}
}
