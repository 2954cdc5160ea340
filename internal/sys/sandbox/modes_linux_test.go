package sandbox

import (
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// TestModes runs all the other tests again on the machines that this one can
// pass for.
func TestModes(t *testing.T) {
	t.Parallel()
	s, _ := open(t, Options{})
	for name, mode := range map[string]struct{ otherUser, noNamespaces bool }{
		"no namespaces":           {false, true},
		"not root":                {true, false},
		"not root, no namespaces": {true, true},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(self, "-test.v", "-test.skip=^TestModes$", "-test.timeout=2m")
			cmd.Dir, cmd.Env = "/", []string{"PATH=" + defaultPath}
			if mode.otherUser {
				if s.ids.empty() {
					t.Skip("only root can change user")
				}
				a := s.accountFor("looptick-test")
				cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(a.UID), Gid: uint32(a.GID)}}
			}
			t.Parallel()
			if mode.noNamespaces {
				forbidNamespaces(t)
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

// forbidNamespaces refuses new namespaces to the processes that this goroutine
// starts, as Docker's default seccomp profile does.
func forbidNamespaces(t *testing.T) {
	t.Helper()
	runtime.LockOSThread() // for good: the thread ends with the test
	const callNumber, firstArgument = 0, 16
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: callNumber},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_CLONE, Jf: 3},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: firstArgument},
		{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: unix.CLONE_NEWNS, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	check(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skip("no seccomp:", errno)
	}
	if s, _ := open(t, Options{}); s.namespaces {
		t.Fatal("namespaces still work")
	}
}
