package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/testing/farnet"
)

// TestModes runs all the other tests again on the machines that this one can pass for, each beside a far network.
func TestModes(t *testing.T) {
	t.Parallel()
	s, _ := open(t, Options{})
	for name, mode := range map[string]struct{ otherUser, container bool }{
		"as it is":                {false, false},
		"container":               {false, true},
		"not root":                {true, false},
		"not root, no namespaces": {true, true},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(self, "-test.v", "-test.skip=^TestModes$", "-test.timeout=3m")
			if mode.otherUser {
				if s.ids.empty() {
					t.Skip("only root can change user")
				}
				a := s.accountFor("looptick-test" + name)
				cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(a.UID), Gid: uint32(a.GID)}}
			}
			t.Parallel()
			cmd.Dir, cmd.Env = "/", []string{"PATH=" + defaultPath, farnet.Variable + "=" + farnet.Enter(t, nil)}
			if mode.container {
				limitAsDocker(t)
			}
			out, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(out), "--- PASS: TestExitCodes") {
				t.Errorf("%v\n%s", err, out)
			}
			for line := range strings.Lines(string(out)) {
				if strings.HasPrefix(line, "--- SKIP") {
					t.Log(strings.TrimSpace(line))
				}
			}
		})
	}
}

// dockersCapabilities are those that a container has by default.
var dockersCapabilities = []uintptr{
	unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FSETID, unix.CAP_FOWNER, unix.CAP_MKNOD, unix.CAP_NET_RAW, unix.CAP_SETGID,
	unix.CAP_SETUID, unix.CAP_SETFCAP, unix.CAP_SETPCAP, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_CHROOT, unix.CAP_KILL, unix.CAP_AUDIT_WRITE,
}

// limitAsDocker gives the processes that this goroutine starts Docker's capabilities, and refuses them namespaces.
func limitAsDocker(t *testing.T) {
	t.Helper()
	for capability := range uintptr(unix.CAP_LAST_CAP + 1) {
		if !slices.Contains(dockersCapabilities, capability) {
			_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) // An ordinary user has none to drop.
		}
	}
	refuse(t, unix.SYS_CLONE, unix.BPF_JSET, unix.CLONE_NEWNS)
	refuse(t, unix.SYS_UNSHARE, unix.BPF_JGE, 0)
	refuse(t, unix.SYS_PIDFD_GETFD, unix.BPF_JGE, 0)
	if s, _ := open(t, Options{}); s.namespaces {
		t.Fatal("namespaces still work")
	}
}

// refuse makes a system call fail when a test of its first argument holds, for this goroutine and what it starts.
func refuse(t *testing.T, number uint32, test uint16, value uint32) {
	t.Helper()
	runtime.LockOSThread() // It is never unlocked, so the thread ends with the test.
	const callNumber, firstArgument = 0, 16
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: callNumber},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: number, Jf: 3},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: firstArgument},
		{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	check(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skip("no seccomp:", errno)
	}
}

func TestNothingRunsWithoutLandlock(t *testing.T) {
	refuse(t, unix.SYS_LANDLOCK_CREATE_RULESET, unix.BPF_JGE, 0)
	s, err := Open(Options{})
	check(t, err)
	defer func() { check(t, s.Close()) }()
	b, err := s.Box("agent")
	check(t, err)
	_, err = b.Run(t.Context(), Command{Args: Shell("touch ~/ran")})
	if _, refused := errors.AsType[UnfencedError](err); !refused || !strings.Contains(err.Error(), "--no-sandbox") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(b.Home() + "/ran"); err == nil {
		t.Error("the command ran")
	}
	if _, b := open(t, Options{NoFence: true}); sh(t, b, "echo ran") != "ran\n" {
		t.Error("nothing runs without the fence either")
	}
}
