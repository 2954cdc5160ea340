package action_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/program"
	"github.com/looptick/looptick/internal/view"
)

const benchWorkflow = `on:
  issue_comment: {types: [created]}
  workflow_dispatch: {inputs: {loop: {type: string}}}
  schedule: [{cron: "17 */6 * * *"}]
permissions: {contents: write, pull-requests: write, issues: write, statuses: write, actions: write}
jobs:
  tick:
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/looptick@v1
        with: {agent-run: echo $LOOPTICK_ATTEMPT >answer, verify: sh test.sh, attempts: "50"}
`

const firstRun = "loops/pr-1/1"

var mergedShare = flag.Int("merged", 80, "the `percentage` of BenchmarkHistory's finished runs whose pull request was merged")

// A cost is what one process took.
type cost struct {
	time, cpu     time.Duration
	served        time.Duration // the part of time that git's server took
	bytes, memory int64
}

// BenchmarkHistory sets a tick, a sweep, `status` and `stats` in a repository with 10,000
// finished runs beside the same in one with a single finished run. Both have 500
// files and a live run. Wall time includes the forge's own work. The figures are medians.
func BenchmarkHistory(b *testing.B) {
	f := forge.New(b)
	repos := [2]*forge.Repo{withHistory(b, f, "acme/new", 0), withHistory(b, f, "acme/old", 10_000)}
	status := func(cloneFlags ...string) func(*forge.Repo) cost {
		return func(repo *forge.Repo) cost {
			dir := b.TempDir()
			spend(b, repo, exec.Command("git", slices.Concat([]string{"clone", "--quiet", "--no-checkout"}, cloneFlags, []string{repo.RemoteURL(writer), dir})...))
			cmd := exec.Command(program.Path(), "status", "--remote")
			cmd.Dir = dir
			return spend(b, repo, cmd)
		}
	}
	clones := map[*forge.Repo]string{}
	stats := func(elsewhere bool) func(*forge.Repo) cost {
		return func(repo *forge.Repo) cost {
			if clones[repo] == "" {
				clones[repo] = b.TempDir()
				spend(b, repo, exec.Command("git", "clone", "--quiet", "--no-checkout", "--branch", store.Branch, repo.RemoteURL(writer), clones[repo]))
			}
			cmd := exec.Command(program.Path(), "stats")
			cmd.Dir = clones[repo]
			if name := repo.Owner + "/" + repo.Name; elsewhere {
				cmd.Args = append(cmd.Args, "--repo", name)
				cmd.Env = append(os.Environ(), "GITHUB_SERVER_URL="+strings.TrimSuffix(repo.URL, name+".git"), "GITHUB_TOKEN="+f.PersonalToken(writer))
			}
			return spend(b, repo, cmd)
		}
	}
	for _, measure := range []struct {
		name string
		take func(*forge.Repo) cost
	}{
		{"tick", func(repo *forge.Repo) cost { return runStep(b, repo, repo.NextRun()) }},
		{"sweep", func(repo *forge.Repo) cost { return runStep(b, repo, repo.FireCron()[0]) }},
		{"status", status()},
		{"status-single-branch", status("--single-branch")},
		{"stats", stats(false)},
		{"stats-repo", stats(true)},
	} {
		b.Run(measure.name, func(b *testing.B) {
			var costs [2][]cost
			for b.Loop() {
				for i, repo := range repos {
					costs[i] = append(costs[i], measure.take(repo))
				}
			}
			median := func(i int, of func(cost) int64) float64 {
				var all []int64
				for _, c := range costs[i] {
					all = append(all, of(c))
				}
				slices.Sort(all)
				return float64(all[len(all)/2])
			}
			for name, of := range map[string]func(cost) int64{
				"time": func(c cost) int64 { return int64(c.time) }, "cpu": func(c cost) int64 { return int64(c.cpu) }, "bytes": func(c cost) int64 { return c.bytes },
				"unserved": func(c cost) int64 { return int64(c.time - c.served) },
			} {
				b.ReportMetric(median(1, of)/median(0, of), name+"-ratio")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(1, func(c cost) int64 { return c.time.Milliseconds() }), "ms")
			b.ReportMetric(median(1, func(c cost) int64 { return c.bytes })/1000, "KB")
			b.ReportMetric(median(1, func(c cost) int64 { return c.memory })/1024, "peak-MB")
		})
	}
}

func spend(b *testing.B, repo *forge.Repo, cmd *exec.Cmd) cost {
	// On Linux a child's peak memory starts from its parent's, so lower ours.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	began, served, fetched := time.Now(), repo.Served(), repo.Fetched()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	state := cmd.ProcessState
	return cost{time.Since(began), state.UserTime() + state.SystemTime(), repo.Served() - served, repo.Fetched() - fetched, state.SysUsage().(*syscall.Rusage).Maxrss}
}

func runStep(b *testing.B, repo *forge.Repo, run *forge.Run) cost {
	step := run.Start(forge.Runner{Action: actionFile})
	cmd := exec.Command(program.Path(), "action")
	cmd.Dir, cmd.Env = step.Workspace, slices.Concat(step.Env, []string{"PATH=" + os.Getenv("PATH")})
	defer run.Finish(0, "")
	return spend(b, repo, cmd)
}

// withHistory returns a repository whose live run has a tick queued.
func withHistory(b *testing.B, f *forge.Forge, name string, finished int) *forge.Repo {
	files := forge.Files{".github/workflows/loop.yml": benchWorkflow, "test.sh": `echo "got $(cat answer)"; test "$(cat answer)" = "$(cat want)"`, "answer": "0"}
	for i := range 500 {
		// Like source code, a file has 2 KB and shrinks to about a third.
		for line := range 20 {
			files[fmt.Sprintf("src/p%d/file%d.go", i/50, i)] += fmt.Sprintf("\tif err := check(%q); err != nil { return failure(err) }\n", fmt.Sprintf("%.22x", sha256.Sum256(fmt.Append(nil, i, line))))
		}
	}
	repo := f.CreateRepo(name, files)
	repo.SetRole(writer, forge.Write)
	start := func(branch, want string) {
		repo.Commit(writer, branch, forge.Files{"want": want})
		repo.Comment(repo.OpenPull(forge.Pull{Author: writer, Head: branch}), writer, "/loop fix it")
		runStep(b, repo, repo.NextRun())
	}
	start("easy", "1")
	kept := repo.Git("for-each-ref", "--format=%(objectname) %(refname)", "refs/looptick/pr-1")
	unmerged := repo.Files(store.Branch, firstRun)
	repo.Merge(1, forge.Merge{By: writer})
	runStep(b, repo, repo.FireCron()[0]) // The sweep records the merge.
	if finished > 0 {
		multiply(b, repo, finished, unmerged, kept)
	}
	start("hard", "never")
	return repo
}

// multiply stores copies of the finished run pr-1#1 as other loops' runs, as the
// store lays them out. Those that are not merged have those files, and the refs in kept.
// They come in one commit, not in 70,000.
func multiply(b *testing.B, repo *forge.Repo, copies int, unmerged forge.Files, kept string) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	merged, files := repo.Files(store.Branch, firstRun), forge.Files{}
	var shared ledger.Ledger
	must(json.Unmarshal([]byte(repo.Files(store.Branch, "ledger.json")["ledger.json"]), &shared))
	var refs []string
	for i := range copies {
		id := loop.ForPR(1000 + i)
		dir := "loops/" + id + "/1"
		if i >= 1000 {
			dir = fmt.Sprintf("loops/_%02x/%s/1", sha256.Sum256([]byte(id))[0], id)
		}
		original, kept := unmerged, kept
		if i%100 < *mergedShare {
			original, kept = merged, ""
		}
		for path, text := range original {
			files[dir+strings.TrimPrefix(path, firstRun)] = strings.NewReplacer("pr-1", id, `"pr":1,`, fmt.Sprintf(`"pr":%d,`, 1000+i), `"number":1,`, fmt.Sprintf(`"number":%d,`, 1000+i)).Replace(text)
		}
		for ref := range strings.Lines(kept) {
			refs = append(refs, strings.Replace(strings.TrimSpace(ref), "pr-1", id, 1)+"\n")
		}
		if i < copies-ledger.EndedShown {
			continue
		}
		var events []loop.Event
		for line := range bytes.Lines([]byte(files[dir+"/events/0001.jsonl"])) {
			events = append(events, loop.Event{})
			must(json.Unmarshal(line, &events[len(events)-1]))
		}
		state, err := loop.Fold(events)
		must(err)
		shared.Record(state, state, dir, time.Now())
	}
	data, err := json.MarshalIndent(shared, "", " ")
	must(err)
	files["ledger.json"], files["README.md"] = string(data), view.Dashboard(shared)
	repo.Commit(writer, store.Branch, files)
	// The forge itself overlooks packed refs, but git serves them.
	slices.SortFunc(refs, func(a, b string) int { return strings.Compare(a[40:], b[40:]) })
	must(os.WriteFile(filepath.Join(repo.Dir, "packed-refs"), []byte("# pack-refs with: peeled fully-peeled sorted \n"+strings.Join(refs, "")), 0o644))
}
