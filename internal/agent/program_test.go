package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheManualAndTheToolsAgreeWithThePrograms(t *testing.T) {
	manual, tools := readFile(t, "../../docs/agents.md")+readFile(t, "../../docs/keys.md"), readFile(t, "../../.ci/tools")
	split := readFile(t, "../../.github/workflows/split.yml")
	yes := map[bool]string{true: "yes", false: "no"}
	for _, p := range spec.Programs() {
		a := spec.Agent{Use: p.Name}
		npm, api := programs[p.Name].npm, programs[p.Name].provider(a)
		row := fmt.Sprintf("| `%s` | `%s` | `%s` | %s | %s | %s |\n", p.Name, npm, Keys(a)[0], yes[p.Turns], yes[p.Effort], yes[p.Cost])
		for _, want := range append([]string{row, api.baseURL, api.upstream}, api.keys...) {
			if !strings.Contains(manual, want) {
				t.Errorf("docs/agents.md and keys.md lack %s", want)
			}
		}
		if !strings.Contains(tools, npm) && !strings.Contains(tools, p.Name+"="+npm[strings.LastIndex(npm, "@")+1:]+"\n") {
			t.Errorf(".ci/tools does not install %s", npm)
		}
		if !strings.Contains(split, "secrets."+Keys(a)[0]) {
			t.Errorf("split.yml does not pass on %s", Keys(a)[0])
		}
	}
}

func TestCopilotGetsNoTokenThatCanWrite(t *testing.T) {
	const ours, narrow = "github_pat_ofLooptick", "github_pat_ofCopilot"
	for _, c := range []struct{ name, value, says string }{
		{copilotToken, narrow, ""},
		{copilotToken, ours, "own GitHub token"},
		{copilotToken, "ghs_ofTheWorkflow", "may be able to write"},
		{copilotToken, "0123456789abcdef", "may be able to write"},
		{copilotToken, "", "may be able to write"},
		{"OTHER", "Bearer " + ours, "own GitHub token"},
		{"OTHER", narrow, "may be able to write"},
		{"OTHER", "ghp_classicToken", "may be able to write"},
	} {
		job := Job{
			Agent: spec.Agent{Use: spec.Copilot, Model: "m", Env: []string{c.name}}, Env: []string{c.name + "=" + c.value},
			Getenv: func(name string) string { return map[string]string{"GH_TOKEN": ours}[name] },
		}
		r, err := Execute(t.Context(), replay{stdout: `{"type":"result","exitCode":0}`}, job)
		switch {
		case err != nil, (r.Fault == nil) != (c.says == ""):
			t.Errorf("%s=%s: got %+v, %v", c.name, c.value, r.Fault, err)
		case r.Fault != nil && (outcome(r) != "$0.00 permanent" || !strings.Contains(r.Fault.Message, c.says)):
			t.Errorf("%s=%s: got %s: %s", c.name, c.value, outcome(r), r.Fault.Message)
		}
	}
}

func TestAProgramWithoutAKeyIsNotStarted(t *testing.T) {
	for _, use := range []string{spec.Codex, spec.OpenCode, spec.Gemini, spec.Copilot} {
		job := Job{Agent: spec.Agent{Use: use}, Getenv: func(string) string { return "" }}
		r, err := Execute(t.Context(), replay{}, job)
		if err != nil || outcome(r) != "$0.00 permanent" || !strings.Contains(r.Fault.Message, Keys(job.Agent)[0]) {
			t.Errorf("%s: got %+v, %v", use, r.Fault, err)
		}
		if problem, _ := Probe(t.Context(), replay{}, job); !strings.Contains(problem, Keys(job.Agent)[0]) {
			t.Errorf("%s: the probe says %q", use, problem)
		}
	}
}

func TestTheProbeSaysHowToInstallAProgram(t *testing.T) {
	problem, err := Probe(t.Context(), replay{exit: sandbox.Exit{Code: 1}}, Job{Agent: spec.Agent{Use: spec.Codex}})
	if err != nil || !strings.Contains(problem, "npm install --global @openai/codex") {
		t.Errorf("got %q, %v", problem, err)
	}
}

func TestWhatIsSetAsideComesBack(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	top, outside := filepath.Join(t.TempDir(), "work"), t.TempDir()
	t.Cleanup(func() { must(treecopy.Remove(top)) })
	in := func(name string) string { return filepath.Join(top, name) }
	write := func(name, text string) {
		must(cmp.Or(os.MkdirAll(filepath.Dir(in(name)), 0o755), os.WriteFile(in(name), []byte(text), 0o644)))
	}
	for _, name := range []string{"config/kept", "config/rewritten", "locked/rules", "swapped/rules"} {
		write(name, "old")
	}
	must(os.Chmod(in("locked"), 0o555))
	putBack, err := setAside(top, []string{in("config"), in("config/kept"), in("locked/rules"), in("swapped/rules"), in("absent")})
	must(err)
	if left, _ := filepath.Glob(in("*/*")); len(left) != 0 {
		t.Errorf("%q stayed", left)
	}
	write("config/rewritten", "new")
	must(cmp.Or(os.Remove(in("swapped")), os.Symlink(outside, in("swapped"))))
	must(putBack())
	if got := readFile(t, in("config/kept")) + readFile(t, in("config/rewritten")) + readFile(t, in("locked/rules")); got != "oldnewold" {
		t.Errorf("the files hold %q", got)
	}
	if escaped, _ := os.ReadDir(outside); len(escaped) != 0 {
		t.Errorf("%v went through a link", escaped)
	}
}
