package cli_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The agent and the check, for both sides. The check fails differently each time, and so never stalls.
const (
	instantAgent = `echo "$LOOPTICK_ATTEMPT $$" >answer`
	instantCheck = `read n _ <answer; echo "want more than $n"; exit 1`
)

// leastGit is the least that git must do for $1 attempts.
const leastGit = `
for n in $(seq "$1"); do
	cd "$0/state"; echo "claimed $n" >>log; git commit -qam claim
	cd "$0/agent"; echo "the agent is working"; LOOPTICK_ATTEMPT=$n sh -c "$2"; git add -A; git commit -qm attempt --allow-empty
	cd "$0/check"; git checkout -q --detach agent; sh -c "$3" >/dev/null || true
	cd "$0/state"; echo "settled $n" >>log; git commit -qam settle
done`

// BenchmarkAttempt sets an attempt of `looptick run` beside one of leastGit. An attempt's
// time runs from one start of the agent to the next, which leaves out the first
// checkouts of both sides. The figures are medians of each run's mean.
func BenchmarkAttempt(b *testing.B) {
	const attempts = "21"
	for _, files := range []int{500, 5_000, 50_000} {
		b.Run(strconv.Itoa(files), func(b *testing.B) {
			dir := b.TempDir()
			writeProject(b, filepath.Join(dir, "project"), files)
			shell(b, dir, `cd project; git init -q; git add -A; git commit -qm start; git gc -q
				git worktree add -q -b agent ../agent; git worktree add -q --detach ../check
				git init -q ../state; cd ../state; touch log; git add log; git commit -qm start; sleep 1`)
			var ours, theirs, first []time.Duration
			var peak int64
			for b.Loop() {
				run := shell(b, dir, `cd project; looptick run "$0" --goal Count. --attempts "$1" --agent-run "$2" --verify "$3" --json | grep -q "\"attempts\":$1,"`,
					fmt.Sprint("a", len(ours)), attempts, instantAgent, instantCheck)
				script := shell(b, dir, leastGit, dir, attempts, instantAgent, instantCheck)
				ours, theirs, first = append(ours, run.attempt()), append(theirs, script.attempt()), append(first, run.starts[0])
				peak = max(peak, run.memory)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "ms/attempt")
			b.ReportMetric(median(theirs), "script-ms/attempt")
			b.ReportMetric(median(ours)/median(theirs), "looptick/script")
			b.ReportMetric(median(first), "ms-to-first-attempt")
			b.ReportMetric(float64(peak>>10), "peak-MB")
		})
	}
}

func median(times []time.Duration) (milliseconds float64) {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

// writeProject writes files of 1 KB, 50 to a folder.
func writeProject(b *testing.B, dir string, files int) {
	for i := range files {
		path := filepath.Join(dir, fmt.Sprintf("src/p%d/q%d/file%d.go", i/1000, i/50, i))
		if i == 0 {
			path = filepath.Join(dir, "answer")
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintf("%9d\n", i), 100)), 0o644)); err != nil {
			b.Fatal(err)
		}
	}
}

// A timing is what a script was seen to do.
type timing struct {
	starts []time.Duration // of the agent
	memory int64           // the kilobytes that its largest process held, on Linux
}

func (t timing) attempt() time.Duration {
	last := len(t.starts) - 1
	return (t.starts[last] - t.starts[0]) / time.Duration(last)
}

func shell(b *testing.B, dir, script string, args ...string) (t timing) {
	cmd := exec.Command("sh", append([]string{"-ec", script}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	began := time.Now()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, ".gitconfig"), []byte(gitconfig), 0o644), cmd.Start()); err != nil {
		b.Fatal(err)
	}
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(out, &said)); lines.Scan(); {
		if strings.HasSuffix(lines.Text(), "the agent is working") {
			t.starts = append(t.starts, time.Since(began))
		}
	}
	if err := cmd.Wait(); err != nil {
		b.Fatalf("%s: %v\n%s", script, err, &said)
	}
	t.memory = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	return t
}
