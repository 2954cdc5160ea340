package action_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/sys/treecopy"
	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/program"
)

// A warmProject has a bug in source, which its check finds. Its test leaves a mark in $SHARED each time, to be counted.
// Its packages come from the machine's registries.
type warmProject struct {
	name, lock, setup, check, source string
	files                            forge.Files
	installs                         int // the least number of files in node_modules
	passes                           int // how often a run makes the check on the fix, with the evidence
}

var warmProjects = []warmProject{{
	name: "go", lock: "go mod tidy", setup: "go mod download", check: "go test ./...", source: "service.go", passes: 3,
	files: forge.Files{
		"go.mod": "module example.test/service\n\ngo 1.24\n\nrequire (\n\tgithub.com/go-chi/chi/v5 v5.2.1\n\tgithub.com/google/go-github/v66 v66.0.0\n)\n",
		"service.go": `package service

import (
	"encoding/json"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/google/go-github/v66/github"
)

func Routes() http.Handler {
	r := chi.NewRouter()
	r.Get("/issue", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(github.Issue{Number: github.Int(41)})
	})
	return r
}
`,
		"service_test.go": `package service

import (
	"net/http/httptest"
	"os"
	"testing"
)

func TestIssue(t *testing.T) {
	os.CreateTemp("$SHARED", "ran")
	w := httptest.NewRecorder()
	Routes().ServeHTTP(w, httptest.NewRequest("GET", "/issue", nil))
	if got := w.Body.String(); got != "{\"number\":42}\n" {
		t.Fatal(got)
	}
}
`},
}, {
	name: "node", lock: "npm install --no-audit --no-fund", setup: "npm ci --no-audit --no-fund", check: "npm test", source: "badge.js", passes: 2, installs: 30_000,
	files: forge.Files{
		".gitignore": "node_modules\n",
		"package.json": `{"name": "app", "scripts": {"test": "jest"}, "dependencies": {"@mui/icons-material": "5.16.7", "@mui/material": "5.16.7",
			"@emotion/react": "11.13.3", "@emotion/styled": "11.13.0", "react": "18.3.1", "react-dom": "18.3.1", "jest": "29.7.0"}}`,
		"badge.js": `const { createElement: h } = require("react");
const Mail = require("@mui/icons-material/Mail").default;
exports.Badge = () => h("p", null, h(Mail), 41);
`,
		"badge.test.js": `const { renderToString } = require("react-dom/server");
test("shows the count", () => expect(renderToString(require("./badge").Badge())).toContain(">42<"));
require("fs").mkdtempSync("$SHARED/ran");
`},
}}

// fix is the agent. The comment makes each fix new to the build cache, as a real one would be.
func (p warmProject) fix() string {
	return `sed -i "s|41)|42 /* $(date +%N) */)|" ` + p.source
}

// byHand runs the check as often as a run does: seven times on the failing start, then on the fix, and once with the fix undone.
func (p warmProject) byHand() string {
	return strings.NewReplacer("CHECK", p.check, "PASSES", strings.Repeat(p.check+"; ", p.passes), "FIX", p.fix()).Replace(`export GOFLAGS=-count=1
		for n in 1 2 3 4 5 6 7; do if CHECK; then exit 1; fi; done; FIX; PASSES git checkout -q .; if CHECK; then exit 1; fi`)
}

func (p warmProject) definition() string {
	return fmt.Sprintf("goal: Fix the test.\nsetup: %s\nverify: %s\nagent: {run: '%s'}\n", p.setup, p.check, p.fix())
}

// BenchmarkWarm sets a whole run with a warm cache beside its commands by hand in a warm checkout: `looptick run`, and
// a tick on the forge, which starts with nothing but the Actions cache. The figures are medians.
func BenchmarkWarm(b *testing.B) {
	for _, p := range warmProjects {
		b.Run(p.name, func(b *testing.B) {
			home := b.TempDir()
			b.Cleanup(func() { _ = treecopy.Remove(home) })
			env := slices.DeleteFunc(os.Environ(), func(v string) bool {
				name, _, _ := strings.Cut(v, "=")
				return slices.Contains([]string{"HOME", "XDG_CACHE_HOME", "GOFLAGS", "GOCACHE", "GOPATH", "GOMODCACHE"}, name)
			})
			shared, err := os.MkdirTemp("/tmp", "looptick-marks-") // Other users can enter this, unlike b.TempDir.
			if err != nil || os.Chmod(shared, 0o777) != nil {
				b.Fatal("cannot make a shared folder: ", err)
			}
			b.Cleanup(func() { _ = os.RemoveAll(shared) })
			env = append(env, program.Shared+"="+shared)
			dir := filepath.Join(home, "project")
			timed := func(cmd *exec.Cmd, want string) time.Duration {
				began := time.Now()
				if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
					b.Fatalf("%s: %v\n%s", cmd, err, out)
				} else if testing.Verbose() && want != "" {
					fmt.Printf("%s", out)
				}
				return time.Since(began)
			}
			shell := func(script, want string) time.Duration {
				cmd := exec.Command("sh", "-ec", script, program.Path())
				cmd.Dir, cmd.Env = dir, append(slices.Clip(env), "HOME="+home)
				return timed(cmd, want)
			}
			files := maps.Clone(p.files)
			files[".github/loops/fix.yml"] = p.definition()
			files[".github/workflows/loop.yml"] = plainWorkflow
			for name, text := range files {
				path := filepath.Join(dir, name)
				text = strings.ReplaceAll(text, "$SHARED", shared)
				files[name] = text
				if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
					b.Fatal("cannot write " + path)
				}
			}
			shell(p.lock+"; git init -q; git config user.name Ann; git config user.email ann@example.test; git add -A; git commit -qm start", "")
			shell(fmt.Sprint("test $(find node_modules -type f | wc -l) -ge ", p.installs), "")
			for _, name := range []string{"go.mod", "go.sum", "package-lock.json"} {
				if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
					files[name] = string(text)
				}
			}
			repo := forge.New(b).CreateRepo("acme/"+p.name, files)
			repo.SetRole(writer, forge.Write)
			repo.ServeCache(true)
			ticks := 0
			sides := map[string]func() time.Duration{
				"hand": func() time.Duration { return shell(p.byHand(), "") },
				"run":  func() time.Duration { return shell(`"$0" run fix`, "Evidence: proven") },
				"tick": func() time.Duration {
					// The last loop's pull request is still open, so each tick is another loop's.
					ticks++
					name := fmt.Sprint("fix", ticks)
					repo.Commit(writer, "main", forge.Files{".github/loops/" + name + ".yml": p.definition()})
					run := repo.Dispatch(writer, "loop.yml", "main", map[string]string{"loop": name})
					defer run.Finish(0, "")
					step := run.Start(forge.Runner{Action: actionFile})
					cmd := exec.Command(program.Path(), "action")
					cmd.Dir, cmd.Env = step.Workspace, slices.Concat(env, step.Env)
					return timed(cmd, "Evidence: proven")
				},
			}
			names, times := slices.Sorted(maps.Keys(sides)), map[string][]time.Duration{}
			cold := map[string]time.Duration{}
			for _, name := range names {
				cold[name] = sides[name]()
			}
			checks := map[string]int{}
			for b.Loop() {
				for _, name := range names {
					before, _ := os.ReadDir(shared)
					times[name] = append(times[name], sides[name]())
					after, _ := os.ReadDir(shared)
					checks[name] += len(after) - len(before)
				}
			}
			if b.Log("times:", times, "checks:", checks); checks["hand"] == 0 || checks["run"] != checks["hand"] || checks["tick"] != checks["hand"] {
				b.Error("the sides ran the check a different number of times")
			}
			median := func(name string) float64 {
				return slices.Sorted(slices.Values(times[name]))[len(times[name])/2].Seconds()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(cold["run"].Seconds(), "cold-run-s")
			for _, name := range names {
				b.ReportMetric(median(name), name+"-s")
			}
			b.ReportMetric(median("run")/median("hand"), "run/hand")
			b.ReportMetric(median("tick")/median("hand"), "tick/hand")
		})
	}
}

// plainWorkflow is benchWorkflow without the step's inputs.
var plainWorkflow, _, _ = strings.Cut(benchWorkflow, "        with:")
