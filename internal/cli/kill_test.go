//go:build full

package cli_test

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

var kills = flag.Int("kills", 30, "how many ticks TestKills kills")

// A homestead is a remote and a clone, with a loop that is never done.
type homestead struct {
	*testing.T
	dir string
}

func settleIn(t *testing.T) homestead {
	h := homestead{t, t.TempDir()}
	must(t, os.WriteFile(filepath.Join(h.dir, "loop.yml"), []byte(`goal: Count.
agent: {run: echo $LOOPTICK_ATTEMPT >count}
verify: cat count; false
limits: {attempts: 1000, stall: 1000, errors: 1000, cost: 1000, attempt-cost: 0.5}
`), 0o644))
	h.sh(".", `git init -q --bare -b main remote; git clone -q remote clone; cd clone; mkdir -p .github/loops; mv ../loop.yml .github/loops/count.yml
		git add -A; git -c user.name=t -c user.email=t@example.com commit -qm start; git push -q origin HEAD:main`)
	return h
}

func (h homestead) command(in, script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = filepath.Join(h.dir, in)
	return cmd
}

func (h homestead) sh(in, script string) string {
	h.Helper()
	var stderr strings.Builder
	cmd := h.command(in, script)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		h.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

// audit returns the run, whose log must fold, from a repository that must be sound.
func (h homestead) audit(flags, repository string) loop.State {
	var events []loop.Event
	for line := range strings.Lines(h.sh("clone", "looptick log count "+flags)) {
		events = append(events, loop.Event{})
		must(h.T, json.Unmarshal([]byte(line), &events[len(events)-1]))
	}
	s, err := loop.Fold(events)
	must(h.T, err)
	// A lost tick is charged only while its agent may have been at work.
	var atRisk, owed spec.USD
	for _, e := range events {
		switch p := e.Payload.(type) {
		case loop.Claimed:
			atRisk = map[loop.Work]spec.USD{loop.Attempt: 0.5}[p.Work]
		case loop.Executed:
			atRisk = 0
		case loop.Lost:
			owed += atRisk
		}
	}
	if s.Spend.Charged() != owed {
		h.Errorf("%s is charged, want %s", s.Spend.Charged(), owed)
	}
	h.sh(repository, "git fsck --strict --no-dangling; git cat-file -e refs/looptick/count/1")
	if status := h.sh("clone", "git status --porcelain"); status != "" {
		h.Errorf("the working tree was touched:\n%s", status)
	}
	return s
}

func TestKills(t *testing.T) {
	for name, at := range map[string][2]string{"local": {"", "clone"}, "remote": {"--remote", "remote"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, luck, tick := settleIn(t), rand.New(rand.NewPCG(1, 2)), "exec looptick tick count "+at[0]
			h.sh("clone", tick)
			began := time.Now()
			h.sh("clone", tick)
			span, whole := time.Since(began), 2
			for killed := 0; killed < *kills/2; {
				var said strings.Builder
				cmd := h.command("clone", tick)
				cmd.Stderr = &said
				must(t, cmd.Start())
				timer := time.AfterFunc(time.Duration(luck.Int64N(int64(span))), func() { _ = cmd.Process.Signal(syscall.SIGKILL) })
				_ = cmd.Wait()
				switch timer.Stop(); cmd.ProcessState.ExitCode() {
				case -1:
					killed++
				case 0:
					whole++
				default:
					t.Fatalf("after %d kills, a tick fails:\n%s", killed, &said)
				}
			}
			before := h.audit(at[0], at[1])
			h.sh("clone", tick)
			after := h.audit(at[0], at[1])
			if after.Attempts != before.Attempts+1 || after.Lease != nil || after.Attempts < whole {
				t.Errorf("%d ticks were whole, and the last went from %d attempts to %d, with %d lost", whole, before.Attempts, after.Attempts, after.Signals.Errors)
			}
			t.Logf("%d kills: %d attempts, %d lost ticks", *kills/2, after.Attempts, after.Signals.Errors)
		})
	}
}

func TestTwentyTicksRace(t *testing.T) {
	h := settleIn(t)
	var ticks sync.WaitGroup
	for range 20 {
		ticks.Go(func() {
			if out, err := h.command(".", `own=$(mktemp -d -p .); git clone -q remote $own; cd $own; looptick tick count --remote`).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	ticks.Wait()
	if s := h.audit("--remote", "remote"); s.Run != 1 || s.Attempts == 0 || s.Lease != nil || s.Signals.Errors > 0 {
		t.Errorf("run %d has %d attempts, %d errors and the lease %v", s.Run, s.Attempts, s.Signals.Errors, s.Lease)
	}
}
