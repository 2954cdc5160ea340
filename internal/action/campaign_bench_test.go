package action_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/program"
)

var (
	campaignItems = flag.Int("items", 350, "how many items BenchmarkCampaign has")
	campaignJobs  = flag.Int("jobs", 2, "its each.parallel")
)

// Each item writes its number into one of 100 files, so that the repository has the same size for any number of items.
// Every 97th item fails. each.cost is too low, so that it binds.
const benchCampaign = `goal: Item {item}
each: {run: seq %d, parallel: %d, cost: %d}
limits: {attempts: 1, evidence-time: 1ms, attempt-cost: 1, cost: 2}
agent:
  run: |
    echo '{"cost_usd": 0.25}' >$LOOPTICK_RESULT
    [ $((LOOPTICK_ITEM %% 97)) = 0 ] || echo $LOOPTICK_ITEM >src/$((LOOPTICK_ITEM %% 100)).go
verify: grep -qx $LOOPTICK_ITEM src/$((LOOPTICK_ITEM %% 100)).go
`

// killOneIn is how many pushes there are for each job that is killed.
const killOneIn = 150

// repackEvery is how often the forge packs its objects, as GitHub does by itself. Its check of each push would otherwise open a file for each run.
const repackEvery = 200

// A campaignRig is the runners and the people around a campaign.
type campaignRig struct {
	*testing.B
	repo    *forge.Repo
	running map[*forge.Run]*exec.Cmd
	ended   chan *forge.Run
	random  *rand.Rand

	jobs, kills, sweeps, calls, writes, peak int
	cpu                                      time.Duration
}

// BenchmarkCampaign takes a campaign through the forge, with jobs killed at random and each pull request merged at once.
func BenchmarkCampaign(b *testing.B) {
	items := *campaignItems
	files := forge.Files{
		".github/loops/many.yml":     fmt.Sprintf(benchCampaign, items, *campaignJobs, items/5),
		".github/workflows/loop.yml": strings.Replace(plainWorkflow, "on:\n", "on:\n  pull_request: {types: [closed]}\n", 1),
	}
	for i := range 100 {
		files[fmt.Sprintf("src/%d.go", i)] = "0\n"
	}
	for b.Loop() {
		r := &campaignRig{B: b, repo: forge.New(b).CreateRepo("acme/many", files), running: map[*forge.Run]*exec.Cmd{}, ended: make(chan *forge.Run), random: rand.New(rand.NewPCG(1, 2))}
		r.repo.SetRole(writer, forge.Write)
		began := time.Now()
		r.repo.Dispatch(writer, "loop.yml", "main", map[string]string{"loop": "many"})
		s := r.drive()
		r.checkEachOnce(s, items)
		perItem := func(n float64, unit string) { b.ReportMetric(n/float64(items), unit+"/item") }
		perItem(time.Since(began).Seconds(), "s")
		perItem(r.cpu.Seconds(), "cpu-s")
		perItem(float64(r.calls), "calls")
		perItem(float64(r.writes), "writing-calls")
		perItem(float64(r.repo.Pushes()), "pushes")
		for unit, n := range map[string]int{"ns/op": 0, "peak-MB": r.peak >> 10, "jobs": r.jobs, "kills": r.kills, "sweeps": r.sweeps, "failed": s.Items().Failed} {
			b.ReportMetric(float64(n), unit)
		}
	}
}

// drive runs the queued jobs until the campaign has only failed items left.
func (r *campaignRig) drive() loop.State {
	pushes, continued := 0, false
	for {
		r.repo.SetRateLimit(1000, time.Hour) // The figures say what the limits would allow.
		for _, run := range r.repo.Queued() {
			r.start(run)
		}
		for _, pull := range r.repo.Pulls() {
			if pull.State == "open" {
				r.repo.Merge(pull.Number, forge.Merge{By: writer, DeleteBranch: true})
			}
		}
		for ; pushes < r.repo.Pushes(); pushes++ {
			if pushes%repackEvery == repackEvery-1 {
				r.repo.Git("repack", "-dq", "--window=0")
			}
			if victims := slices.Collect(maps.Values(r.running)); r.random.IntN(killOneIn) == 0 && len(victims) > 0 {
				r.kills++
				_ = victims[r.random.IntN(len(victims))].Process.Kill() // It may just have ended.
			}
		}
		if len(r.running) > 0 || len(r.repo.Queued()) > 0 {
			r.await()
			continue
		}
		s := r.state()
		if s.Spend.Charged() > s.CampaignCost() {
			r.Fatalf("%s are spent, of %s", s.Spend.Charged(), s.CampaignCost())
		}
		switch {
		case (s.Reason() == loop.ReasonItems || s.Phase() == loop.Done) && s.Shown():
			if !continued {
				r.Fatal("each.cost never bound")
			}
			return s
		case s.Reason() == loop.ReasonCost && s.Shown():
			continued = true
			r.repo.Comment(s.Issue.Number, writer, "/loop continue")
		case s.Ending != nil && s.Shown(), r.sweeps > 3*r.kills+10:
			r.Fatalf("the campaign is stuck at %+v: %+v", s.Items(), s.Ending)
		default:
			r.sweeps++
			r.repo.FireCron()
		}
	}
}

func (r *campaignRig) start(run *forge.Run) {
	step := run.Start(forge.Runner{Action: actionFile})
	cmd := exec.Command(program.Path(), "action")
	cmd.Dir, cmd.Env = step.Workspace, slices.Concat(step.Env, []string{"PATH=" + os.Getenv("PATH")})
	cmd.Stdout = &bytes.Buffer{}
	if err := cmd.Start(); err != nil {
		r.Fatal(err)
	}
	r.running[run], r.jobs = cmd, r.jobs+1
	go func() {
		_ = cmd.Wait() // The exit code tells.
		r.ended <- run
	}()
}

// await takes in a job that ends soon, and notes the memory of the others.
func (r *campaignRig) await() {
	for _, cmd := range r.running {
		// A child's own figure would start from this process's.
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
			kilobytes, _ := strconv.Atoi(strings.Fields(rest)[0])
			r.peak = max(r.peak, kilobytes)
		}
	}
	select {
	case <-time.After(250 * time.Millisecond):
	case run := <-r.ended:
		cmd := r.running[run]
		delete(r.running, run)
		r.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		for _, call := range run.Calls() {
			if r.calls++; !strings.HasPrefix(call, "GET") {
				r.writes++
			}
		}
		if testing.Verbose() {
			fmt.Printf("%s: a job for %s ends with %d, after %d pushes in all\n", time.Now().Format(time.TimeOnly), run.Event, cmd.ProcessState.ExitCode(), r.repo.Pushes())
		}
		if code := cmd.ProcessState.ExitCode(); code > 1 {
			log := cmd.Stdout.(*bytes.Buffer).String()
			r.Errorf("a job ends with %d: %s", code, log[max(0, len(log)-2000):])
		}
		run.Finish(cmd.ProcessState.ExitCode(), "")
	}
}

func (r *campaignRig) state() loop.State {
	chunks := r.repo.Files(store.Branch, "loops/many/1/events")
	var events []loop.Event
	for _, name := range slices.Sorted(maps.Keys(chunks)) {
		for line := range strings.Lines(chunks[name]) {
			events = append(events, loop.Event{})
			if err := json.Unmarshal([]byte(line), &events[len(events)-1]); err != nil {
				r.Fatal(err)
			}
		}
	}
	s, err := loop.Fold(events)
	if err != nil {
		r.Fatal(err)
	}
	return s
}

// checkEachOnce requires each item to have one commit on main, or else to be among the failed.
func (r *campaignRig) checkEachOnce(s loop.State, items int) {
	seen := map[string]int{}
	for subject := range strings.Lines(r.repo.Git("log", "--no-merges", "--format=%s", "main")) {
		seen[strings.TrimPrefix(strings.TrimSpace(subject), "Item ")]++
	}
	for _, f := range s.Campaign.Failed {
		seen[f.Name]++
	}
	for i := 1; i <= items; i++ {
		if n := seen[strconv.Itoa(i)]; n != 1 {
			r.Errorf("item %d is delivered or reported %d times", i, n)
		}
	}
}
