package spec_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/looptick/looptick/internal/core/spec"
)

const clean = `goal: |
  Make the café tests pass.
  Keep the API.
criteria: [No new dependencies]
context: [docs/billing.md]
setup: [npm ci]
env: [DATABASE_URL]
agent: {use: claude, model: 4.10, turns: 40, effort: high, env: [GATEWAY]}
verify:
  - true
  - {run: go test ./..., name: unit, dir: api, timeout: 90s, pass-exit: [0, 5]}
limits: {attempts: 5, cost: 2.50, tokens: 1000000, time: 48h, then: stop}
`

func parse(t *testing.T, text string) spec.Definition {
	t.Helper()
	def, err := spec.Parse("fix.yml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return def.Resolved()
}

func TestParse(t *testing.T) {
	want := spec.Definition{
		Goal: "Make the café tests pass.\nKeep the API.", Criteria: []string{"No new dependencies"},
		Context: []string{"docs/billing.md"}, Setup: []string{"npm ci"}, Env: []string{"DATABASE_URL"},
		Agent: spec.Agent{Use: "claude", Model: "4.10", Turns: 40, Effort: "high", Env: []string{"GATEWAY"}},
		Verify: []spec.Check{
			{Name: "true", Run: "true", Timeout: spec.Duration(10 * time.Minute), PassExit: []int{0}},
			{Name: "unit", Run: "go test ./...", Dir: "api", Timeout: spec.Duration(90 * time.Second), PassExit: []int{0, 5}},
		},
		WhenGreen: spec.GreenDone,
		Limits: spec.Limits{
			Attempts: 5, Stall: 2, Errors: 3, Cost: 2.5, AttemptCost: 4, Tokens: 1_000_000,
			Time: spec.Duration(48 * time.Hour), AttemptTime: spec.Duration(30 * time.Minute), Then: spec.ThenStop,
			EvidenceTime: spec.Duration(10 * time.Minute),
		},
		Reviewer: &spec.Reviewer{},
	}
	if got := parse(t, clean); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAsPeopleSaveAndTypeIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"byte-order mark":  "\ufeff" + clean,
		"CRLF":             edit("\n", "\r\n"),
		"both":             "\ufeff" + edit("\n", "\r\n"),
		"UTF-16":           utf16,
		"no last newline":  strings.TrimSpace(clean),
		"document markers": "# a loop\n---\n" + clean + "...\n# end\n",
		"many comments":    strings.Repeat("# note\n", 30_000) + clean,
		"single values":    edit("[npm ci]", "npm ci", "[DATABASE_URL]", "DATABASE_URL", "[docs/billing.md]", "./docs/billing.md"),
		"units":            edit("2.50", "$2.5", "48h", "2d", "90s", "1m 30s", "1000000", "1_000_000", "claude", "Claude"),
		"anchors":          edit("{attempts: 5, ", "{<<: &more {attempts: 5, cost: 9}, ", "name: unit", "name: &n unit"),
	} {
		if got, want := parse(t, text), parse(t, clean); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
		}
	}
}

func TestProblems(t *testing.T) {
	for text, want := range map[string]string{
		"goal: x\nverfy: make":                                  `fix.yml:2: unknown key "verfy" in the definition; did you mean "verify"?`,
		"limits:\n  attempt_cost: 1":                            `fix.yml:2: unknown key "attempt_cost" in limits; did you mean "attempt-cost"?`,
		"limits: {budget: 1}":                                   `the keys are attempts, stall`,
		"verify:\n  - echo a: b":                                `fix.yml:2: unknown key "echo a" in a check; put quotes around`,
		"goal: x\nverify: ! grep TODO src":                      `fix.yml:2: YAML reads a leading "!" as a tag`,
		"verify: [ -f x ] && make":                              `not valid YAML`,
		"goal: Fix: the thing":                                  `fix.yml:1: not valid YAML`,
		"goal: a\ngoal: b":                                      `keep one of the two`,
		"limits:\n\tattempts: 1":                                `indent with spaces`,
		"goal: a\n---\ngoal: b":                                 `fix.yml:3: a second YAML document`,
		"# nothing\n":                                           `the file is empty`,
		"- goal: a":                                             "must be written as `key: value`",
		"goal:\u00a0a\nagent: claude":                           `no-break spaces`,
		"```yaml\ngoal: a\n```":                                 `code fence`,
		"goal:":                                                 `goal has no value`,
		"goal: caf\xe9":                                         `save it as UTF-8`,
		"limits: {attempts: 0}":                                 `there is no unlimited mode`,
		"limits: {cost: -1}":                                    `an amount in dollars above 0`,
		"limits: {cost: .nan}":                                  `an amount in dollars above 0`,
		"limits:\n  cost: 1,50":                                 `cost is "1,50"`,
		"limits: {time: 30}":                                    `a time with its unit`,
		"limits: {then: pass}":                                  `it must be escalate or stop`,
		"agent: ./fix.sh":                                       "use `agent: {run: COMMAND}`",
		"agent: {use: claude, run: x}":                          `and not both`,
		"agent: {run: x, model: m}":                             `belong to a named agent`,
		"verify: []":                                            `verify is empty`,
		"verify: {name: a}":                                     `nothing to run`,
		"verify: {run: x, pass-exit: []}":                       `could never pass`,
		"verify: {run: x, dir: ../up}":                          `a path inside the repository`,
		"verify: [&c {run: x, name: a}, *c]":                    `two checks are named "a"`,
		"verify: {run: x, file: y}":                             `this has run and file`,
		"verify: {file: x, serve: y}":                           `serve does not apply to a file check`,
		"verify: {url: localhost:80}":                           `starts with http://`,
		"verify: {ci: test}":                                    `a workflow's file name`,
		"verify: {run: x, report: junit}":                       `the path of the JUnit XML`,
		"verify: {run: x, tolerate: base}":                      `needs a report`,
		"verify: {run: x, metric: {target: 1}}":                 "add `goal: min` or `goal: max`",
		"verify: {run: x, metric: {goal: min, min-gain: lots}}": `such as 5 or 2%`,
		"verify: {run: x, metric: {goal: min, pattern: '('}}":   `a regular expression`,
		"verify: {judge: x, min-score: 80}":                     `from 0 to 1`,
		"verify: {run: x, quiet: maybe}":                        `true or false`,
		"protect: ['!api']":                                     `with no ! in front`,
		"env: [GITHUB_TOKEN]":                                   `never passed to an agent`,
		"env: {KEY: hunter2}":                                   `env lists names only`,
		"context: *.md":                                         `put quotes around text that starts with "*"`,
		strings.Repeat("#", spec.MaxSize+1):                     `over 1 MB`,
		bomb():                                                  `aliases expand the file past 1 MB`,
		"goal: " + strings.Repeat("[", 5000):                    `nested too deeply`,
		"env:\n" + strings.Repeat("- A\n", 1e5):                 `far more entries`,
	} {
		_, err := spec.Parse("fix.yml", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func bomb() string {
	text := "a0: &a0 [boom, boom]\n"
	for i := 1; i < 80; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

func TestAllProblemsAtOnce(t *testing.T) {
	_, err := spec.Parse("fix.yml", []byte("gaol: x\nlimits: {attempts: many}\nagent: hal"))
	if err == nil || strings.Count(err.Error(), "fix.yml:") != 3 {
		t.Errorf("got %v, want three problems", err)
	}
}

func TestChecksGetDistinctNames(t *testing.T) {
	def := parse(t, "verify: [make, {run: make, dir: web}, {run: x, name: make (2)}]")
	var names []string
	for _, c := range def.Verify {
		names = append(names, c.Name)
	}
	if want := []string{"make", "make (3)", "make (2)"}; !reflect.DeepEqual(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestCatalog(t *testing.T) {
	catalog := spec.Catalog{
		Files: []string{"deps.yaml", "twice.yml", "twice.yaml", "pr-7.yml", "my loop.yml", "README.md", "._deps.yaml"},
		Read:  func(string) ([]byte, error) { return []byte(clean), nil },
	}
	if _, path, err := catalog.Load("deps"); err != nil || path != ".github/loops/deps.yaml" {
		t.Errorf("deps: got %q, %v", path, err)
	}
	for name, want := range map[string]string{
		"dpes":    `did you mean "deps"?`,
		"nightly": ".github/loops defines deps, my loop, pr-7, twice",
		"twice":   "delete one",
		"pr-7":    "kept for the loop on that pull request",
		"my loop": "cannot name a loop",
	} {
		if _, _, err := catalog.Load(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte(bomb()))
	f.Fuzz(func(t *testing.T, data []byte) {
		def, err := spec.Parse("fix.yml", data)
		if err != nil && !strings.HasPrefix(err.Error(), "fix.yml:") {
			t.Errorf("no position in %q", err)
		}
		if l := def.Limits; err == nil && (l.Attempts < 1 || l.Cost <= 0 || l.Time <= 0) {
			t.Errorf("an unbounded loop was accepted: %+v", l)
		}
	})
}

func TestKindsOfCheck(t *testing.T) {
	def := parse(t, `
agent: claude
verify:
  - {run: go test -json ./..., report: go, tolerate: base, every: 2, quiet: yes}
  - {run: ./bench.sh, metric: {goal: min, target: 120, min-gain: 2%}}
  - {file: dist/app.json}
  - {url: "http://localhost:8080/health", serve: npm start}
  - {github: "is:issue is:open label:bug", at-most: 1}
  - {ci: .github/workflows/test.yml}
  - {judge: It fits, images: "*.png", min-score: 0.8}
  - {manual: Good?}
`)
	minutes := func(n int) spec.Duration { return spec.Duration(time.Duration(n) * time.Minute) }
	want := []spec.Check{
		{Name: "quiet check", Timeout: minutes(10), Run: "go test -json ./...", PassExit: []int{0}, Report: "go", TolerateBase: true, Every: 2, Quiet: true},
		{Name: "./bench.sh", Timeout: minutes(10), Run: "./bench.sh", PassExit: []int{0},
			Metric: &spec.Metric{Goal: spec.Min, Target: new(120.0), MinGain: spec.Gain{Amount: 2, Percent: true}, Samples: 3}},
		{Name: "file: dist/app.json", Timeout: minutes(1), File: "dist/app.json"},
		{Name: "url: http://localhost:8080/health", Timeout: minutes(1), URL: "http://localhost:8080/health", Serve: "npm start"},
		{Name: "github: is:issue is:open label:bug", Timeout: minutes(1), GitHub: "is:issue is:open label:bug", AtMost: 1},
		{Name: "ci: test.yml", Timeout: minutes(60), CI: "test.yml"},
		{Name: "judge: It fits", Timeout: minutes(10), Judge: "It fits", Agent: def.Agent, Images: []string{"*.png"}, MinScore: new(0.8)},
		{Name: "manual: Good?", Manual: "Good?"},
	}
	if !reflect.DeepEqual(def.Verify, want) {
		t.Errorf("got  %+v\nwant %+v", def.Verify, want)
	}
	if !reflect.DeepEqual(def.Resolved(), def) {
		t.Error("resolving twice changes the definition")
	}
	if warnings := def.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "same model") {
		t.Errorf("got the warnings %q", warnings)
	}
}

func TestContradictions(t *testing.T) {
	for text, want := range map[string]string{
		"agent: {run: ./ai}\nverify: {judge: x}":                        "executor's own command",
		"agent: {run: sh  ai}\nverify: {judge: x, agent: {run: sh ai}}": "executor's own command",
		"context: acceptance/a.md\nhide: acceptance":                    "both context and hide",
		"when-green: watch\nverify: {run: x, metric: {goal: min}}":      "add a target",
	} {
		if err := parse(t, text).Contradiction(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestGlobs(t *testing.T) {
	globs := parse(t, "protect: [api/, /go.mod, '**/*.sql', 'docs/*.md', 'app/[id].js']").Protect
	for file, want := range map[string]bool{
		"api/v1/a.go": true, "go.mod": true, "a.sql": true, "db/a.sql": true, "docs/a.md": true, "app/[id].js": true,
		"apix/a.go": false, "sub/go.mod": false, "docs/sub/a.md": false,
	} {
		if globs.Match(file) != want {
			t.Errorf("%s: got %v", file, !want)
		}
	}
}
