package cli_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// commands are the words that scenarios have beyond testscript's own.
// testdata/README.md describes them.
var commands = map[string]func(*testscript.TestScript, bool, []string){
	"repo":        command(0, "repo [GIT-INIT-FLAG...]", repo),
	"exits":       command(2, "exits CODE PROGRAM [ARG...]", exits),
	"json":        command(1, "json KEY=VALUE...", jsonHas),
	"peak":        command(1, "peak MEGABYTES", peak),
	"smaller":     command(2, "smaller FILE BYTES", smaller),
	"held":        command(1, "held NAME", held),
	"release":     command(1, "release NAME", release),
	"kill-holder": command(1, "kill-holder ID", killHolder),
	"gone-holder": command(1, "gone-holder ID", holderGone),
	"gone":        command(1, "gone NAME", gone),
}

func command(least int, usage string, body func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("usage: %s", usage)
		}
		body(ts, args)
	}
}

// A scenario is what the commands of one script share.
type scenario struct {
	project string
	exited  *os.ProcessState // of the last `exits`, unless its code was 0
}

type scenarioKey struct{}

func scenarioOf(ts *testscript.TestScript) *scenario { return ts.Value(scenarioKey{}).(*scenario) }

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func repo(ts *testscript.TestScript, flags []string) {
	project := scenarioOf(ts).project
	entries, err := os.ReadDir(project)
	ts.Check(err)
	for _, e := range entries {
		if _, err := os.Lstat(ts.MkAbs(e.Name())); errors.Is(err, fs.ErrNotExist) {
			ts.Check(os.WriteFile(ts.MkAbs(e.Name()), []byte(ts.ReadFile(filepath.Join(project, e.Name()))), 0o644))
		}
	}
	ts.Check(ts.Exec("git", append([]string{"init", "--quiet"}, flags...)...))
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--message=Start"))
}

func exits(ts *testscript.TestScript, args []string) {
	s, code := scenarioOf(ts), 0
	s.exited = nil
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		s.exited, code, err = exit.ProcessState, exit.ExitCode(), nil
	}
	ts.Check(err)
	if code != number(ts, args[0]) {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func jsonHas(ts *testscript.TestScript, pairs []string) {
	var object map[string]json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	for _, pair := range pairs {
		key, want, _ := strings.Cut(pair, "=")
		if got, ok := object[key]; !ok || string(got) != want && string(got) != strconv.Quote(want) {
			ts.Fatalf("%s is %s, want %s", key, got, want)
		}
	}
}

func peak(ts *testscript.TestScript, args []string) {
	exited := scenarioOf(ts).exited
	if exited == nil {
		ts.Fatalf("peak must follow an `exits` with a code other than 0")
	}
	megabytes := int(exited.SysUsage().(*syscall.Rusage).Maxrss >> 10)
	if runtime.GOOS == "darwin" {
		megabytes >>= 10 // it counts in bytes
	}
	ts.Logf("peak memory: %d MB", megabytes)
	if megabytes >= number(ts, args[0]) {
		ts.Fatalf("want under %s MB", args[0])
	}
}

func smaller(ts *testscript.TestScript, args []string) {
	if size := len(ts.ReadFile(args[0])); size >= number(ts, args[1]) {
		ts.Fatalf("%s has %d bytes, want under %s", args[0], size, args[1])
	}
}

// openHold opens the pipe that `hold` waits on, which works only while some
// process has it open. Unlike a process id, that means the same in every namespace.
func openHold(ts *testscript.TestScript, name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(ts.Getenv("SHARED"), name), os.O_WRONLY|syscall.O_NONBLOCK, 0)
}

func awaitHold(ts *testscript.TestScript, name string, want error) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		pipe, err := openHold(ts, name)
		if err == nil {
			ts.Check(pipe.Close())
		}
		if errors.Is(err, want) {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting; opening %s gives %v, want %v", name, err, want)
		}
	}
}

func held(ts *testscript.TestScript, args []string) { awaitHold(ts, args[0], nil) }

func gone(ts *testscript.TestScript, args []string) { awaitHold(ts, args[0], syscall.ENXIO) }

func release(ts *testscript.TestScript, args []string) {
	held(ts, args)
	pipe, err := openHold(ts, args[0])
	ts.Check(err)
	_, err = pipe.WriteString("\n")
	ts.Check(errors.Join(err, pipe.Close()))
}

func killHolder(ts *testscript.TestScript, args []string) {
	ts.Check(syscall.Kill(holder(ts, args[0]), syscall.SIGKILL))
}

func holderGone(ts *testscript.TestScript, args []string) {
	for pid, deadline := holder(ts, args[0]), time.Now().Add(time.Minute); syscall.Kill(pid, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("the process does not end")
		}
	}
}

func holder(ts *testscript.TestScript, id string) int {
	ts.Check(ts.Exec("looptick", "log", id))
	claims := regexp.MustCompile(`"pid":(\d+)`).FindAllStringSubmatch(ts.ReadFile("stdout"), -1)
	return number(ts, claims[len(claims)-1][1])
}
