package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestEnvironmentIsAllowListed(t *testing.T) {
	present := publicDir(t)
	for _, name := range []string{"GITHUB_TOKEN", "INPUT_GITHUB-TOKEN", "ACTIONS_RUNTIME_TOKEN", "RUNNER_TEMP", "SSH_AUTH_SOCK", "OTHER"} {
		t.Setenv(name, "withheld")
	}
	t.Setenv("PIP_INDEX_URL", "https://me:withheld@mirror.invalid")
	t.Setenv("JAVA_HOME", "/withheld/absent")
	t.Setenv("PATH", "/withheld/bin:withheld:/usr/bin:/bin")
	t.Setenv("VIRTUAL_ENV", present)
	t.Setenv("LC_TIME", "C")
	t.Setenv("TZ", "UTC")
	_, b := open(t, Options{})
	_, out := run(t, b, Command{Args: []string{"env"}, Env: []string{"TZ=CET", "ODD-NAME=a=\xff"}})
	if strings.Contains(out, "withheld") {
		t.Errorf("too much was passed on:\n%s", out)
	}
	for _, want := range []string{"VIRTUAL_ENV=" + present, "LC_TIME=C", "TZ=CET", "ODD-NAME=a=\xff", "HOME=" + b.Home(), "PATH=/usr/bin:/bin"} {
		if !strings.Contains(out, want+"\n") {
			t.Errorf("%q is missing from:\n%s", want, out)
		}
	}
}

func TestExitCodes(t *testing.T) {
	_, b := open(t, Options{})
	dir := publicDir(t)
	b.Allow(Policy{Readable: []string{dir}})
	write(t, dir+"/plain", "#!/bin/sh\n", 0o644)
	write(t, dir+"/tool", "#!/bin/sh\necho found; exit 9\n", 0o755)
	for _, c := range []struct {
		command Command
		code    int
		output  string
	}{
		{Command{Args: Shell("exit 75")}, 75, ""},
		{Command{Args: Shell("kill -TERM $$")}, 143, ""},
		{Command{Args: Shell("kill -KILL 0")}, 137, ""},
		{Command{Args: []string{"no-such-program"}}, 127, "no-such-program: command not found"},
		{Command{Args: Shell("no-such-program")}, 127, "not found"},
		{Command{Args: []string{dir + "/plain"}}, 126, "permission denied"},
		{Command{Args: []string{"tool"}, Env: []string{"PATH=" + dir}}, 9, "found"},
		{Command{Args: []string{"./tool"}, Dir: dir}, 9, "found"},
		{Command{Args: Shell("true"), Dir: dir + "/absent"}, 126, "cannot enter"},
	} {
		if exit, out := run(t, b, c.command); exit != (Exit{Code: c.code}) || !strings.Contains(out, c.output) {
			t.Errorf("%q: got %+v and %q, want %d and %q", c.command.Args, exit, out, c.code, c.output)
		}
	}
}

func TestStreams(t *testing.T) {
	_, b := open(t, Options{})
	script := Shell("cat /dev/stdin; echo 2 >/dev/stderr; echo 3 >/dev/stdout; echo 4 >&2")
	if _, out := run(t, b, Command{Args: script, Stdin: strings.NewReader("1\n")}); out != "1\n2\n3\n4\n" {
		t.Errorf("together: %q", out)
	}
	var stderr strings.Builder
	_, err := b.Run(t.Context(), Command{Args: script, Stderr: &stderr})
	if err != nil || stderr.String() != "2\n4\n" {
		t.Errorf("apart: %q, %v", stderr.String(), err)
	}
	if exit, _ := run(t, b, Command{Args: Shell("true"), Stdin: strings.NewReader(strings.Repeat("x", 1<<20))}); exit != (Exit{}) {
		t.Errorf("unread input: %+v", exit)
	}
}

func TestTimeOutAsksBeforeItKills(t *testing.T) {
	t.Parallel()
	_, b := open(t, Options{})
	exit, out := run(t, b, Command{Args: Shell("trap 'echo asked' TERM; while :; do sleep 1; done"), Timeout: time.Second})
	if exit != (Exit{Code: 137, TimedOut: true}) || !strings.Contains(out, "asked") {
		t.Errorf("got %+v and %q", exit, out)
	}
}

func TestCommandsRunSideBySideUntilCancelled(t *testing.T) {
	_, b := open(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	said, says := io.Pipe()
	var exit Exit
	ended := make(chan error)
	go func() {
		var err error
		exit, err = b.Run(ctx, Command{Args: Shell("echo; exec sleep 600"), Stdout: says})
		ended <- err
	}()
	_, err := said.Read(make([]byte, 1))
	check(t, err)
	if out := sh(t, b, "echo probe"); out != "probe\n" {
		t.Errorf("probe: %q", out)
	}
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) || exit != (Exit{Code: 143}) {
		t.Errorf("got %+v, %v", exit, err)
	}
}

func TestBoxWorksUnderAnyUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	s, b := open(t, Options{})
	write(t, s.Tools()+"/tool", "#!/bin/sh\numask\n", 0o755)
	check(t, os.MkdirAll(s.Work()+"/deep", 0o755))
	check(t, b.Own(s.Work()))
	script := `touch ~/a "$TMPDIR/a" "$WORK/deep/a" && rm "$(mktemp)" && "$TOOLS/tool"`
	if out := sh(t, b, script, "WORK="+s.Work(), "TOOLS="+s.Tools()); out != "0022\n" {
		t.Errorf("got %q", out)
	}
}

func TestOwnFollowsNoLink(t *testing.T) {
	s, b := open(t, Options{})
	outside := write(t, s.Private()+"/file", "", 0o600)
	check(t, os.Mkdir(s.Work(), 0o755))
	check(t, os.Symlink(outside, s.Work()+"/file"))
	check(t, os.Symlink(s.Private(), s.Work()+"/folder"))
	check(t, errors.Join(b.Own(s.Work()), b.Own(s.Work()+"/folder/")))
	info, err := os.Stat(outside)
	check(t, err)
	if uid := info.Sys().(*syscall.Stat_t).Uid; int(uid) != os.Geteuid() {
		t.Errorf("the link's target now belongs to %d", uid)
	}
}

func TestCloseRemovesReadOnlyFolders(t *testing.T) {
	s, b := open(t, Options{})
	if out := sh(t, b, "mkdir -p a/b && touch a/b/c && chmod 0 a/b && chmod 500 a"); out != "" {
		t.Fatal(out)
	}
	check(t, s.Close())
	if _, err := os.Stat(s.Root()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the root is still there: %v", err)
	}
}

func TestRootAvoidsAProtectedTMPDIR(t *testing.T) {
	dir := publicDir(t)
	t.Setenv("TMPDIR", dir)
	if s, _ := open(t, Options{}); filepath.Dir(s.Root()) != dir {
		t.Errorf("root %s is not in %s", s.Root(), dir)
	}
	check(t, os.Chmod(dir, 0o700))
	_, b := open(t, Options{})
	if out := sh(t, b, "touch ~/a && echo ok"); out != "ok\n" {
		t.Errorf("with a closed TMPDIR: %q", out)
	}
}
