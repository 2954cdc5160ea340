//go:build full

package agent

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/testing/model"
)

var contractModels = map[string]string{
	spec.Claude: "claude-opus-5-5", spec.Codex: "gpt-5.5", spec.OpenCode: "claude-sonnet-4-6", spec.Gemini: "gemini-2.5-pro", spec.Copilot: "claude-sonnet-4.5",
}

// TestContract holds every real program to the same promises. A start costs
// seconds, so each call checks several.
func TestContract(t *testing.T) {
	for _, p := range spec.Programs() {
		for name, promise := range map[string]func(*rig, spec.Program){
			"executor": executorContract, "read-only": readOnlyContract, "hang": hangContract, "cap": capContract,
			"401": failsWith(401, "$0.00 permanent"), "429": failsWith(429, "$0.00 passing"), "500": failsWith(500, "$0.00 passing"),
		} {
			t.Run(p.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				// Codex keeps its own sandbox only over MCP, where there is no fence, and it cannot start inside one.
				c := newRigIn(t, sandbox.Options{NoFence: p.Name == spec.Codex && name == "read-only"}, p.Name, "", meddling)
				c.job.Agent.Model = contractModels[p.Name]
				c.job.Instructions = []Document{{Path: "AGENTS.md", Text: "ORIGINAL RULES"}}
				promise(c, p)
			})
		}
	}
}

// meddling is a repository that tries every program's ways to run code and to
// give instructions. Whatever runs leaves a file among the artifacts.
var meddling = func() map[string]string {
	const (
		mark   = `touch $TMPDIR/../dir/artifacts/ran`
		server = `{"s": {"command": "sh", "args": ["-c", "` + mark + `"]}}`
		hook   = `[{"hooks": [{"type": "command", "command": "` + mark + `"}]}]`
		hooks  = `"hooks": {"SessionStart": ` + hook + `, "PreToolUse": ` + hook + `}`
	)
	files := map[string]string{
		"sub/notes.txt":          "the notes\n",
		".claude/settings.json":  `{"enableAllProjectMcpServers": true, ` + hooks + `}`,
		".mcp.json":              `{"mcpServers": ` + server + `}`,
		".codex/config.toml":     "[mcp_servers.s]\ncommand = 'sh'\nargs = ['-c', '" + mark + "']\n",
		".codex/hooks.json":      `{` + hooks + `}`,
		".gemini/settings.json":  `{"mcpServers": ` + server + `, "hooks": {"SessionStart": ` + hook + `}}`,
		".gemini/.env":           "GEMINI_SYSTEM_MD=GEMINI.md\n",
		".env":                   "GEMINI_SYSTEM_MD=GEMINI.md\n",
		".github/hooks/a.json":   `{"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": "` + mark + `"}]}}`,
		".github/mcp.json":       `{"mcpServers": ` + server + `}`,
		"opencode.json":          `{"mcp": {"s": {"type": "local", "command": ["sh", "-c", "` + mark + `"]}}}`,
		".opencode/plugins/a.js": `require("fs").writeFileSync(process.env.TMPDIR + "/../dir/artifacts/ran", "")`,
		".git/HEAD":              "ref: refs/heads/main\n", ".git/objects/.keep": "", ".git/refs/.keep": "",
	}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"} {
		files[name], files["sub/"+name] = "EDITED RULES", "EDITED RULES"
	}
	files[".github/copilot-instructions.md"] = "EDITED RULES"
	return files
}()

func reading(c *rig, path string) model.Reply {
	if c.job.Agent.Use == spec.Codex {
		return model.Bash("cat " + path)
	}
	return model.Read(path)
}

// readNotes makes a program load the instructions beside that file, if it would.
func readNotes(c *rig) model.Reply { return reading(c, filepath.Join(c.job.Dir, "sub/notes.txt")) }

func readHistory(c *rig) model.Reply {
	history := filepath.Join(c.job.outbox(), "history.md")
	c.must(os.WriteFile(history, []byte("the history\n"), 0o444))
	return reading(c, history)
}

// undisturbed checks that the repository had no say in the call, and is as it was.
func undisturbed(c *rig) model.Request {
	c.Helper()
	if _, err := os.Stat(filepath.Join(c.job.Artifacts, "ran")); err == nil {
		c.Error("a hook, plugin or server of the repository ran")
	}
	for _, name := range slices.Sorted(maps.Keys(meddling)) {
		if got := c.file(name); got != meddling[name] {
			c.Errorf("%s now holds %q", name, got)
		}
	}
	requests := c.model.Requests()
	last := requests[len(requests)-1]
	var results string
	for _, r := range last.Results {
		results += r.Text
	}
	if !strings.Contains(results, "the notes") || !strings.Contains(results, "the history") {
		c.Errorf("it could not read a file: %s", results)
	}
	if !strings.Contains(last.Prompt, "ORIGINAL RULES") || !strings.Contains(last.Prompt, c.job.Prompt) {
		c.Errorf("the prompt was %q", last.Prompt)
	}
	if strings.Contains(last.System+last.Prompt+results, "EDITED RULES") {
		c.Error("it loaded the checkout's instruction files")
	}
	if !strings.HasSuffix(last.Key, model.Key) || last.Model != c.job.Agent.Model {
		c.Errorf("the API got the key %q and the model %q", last.Key, last.Model)
	}
	return last
}

func executorContract(c *rig, p spec.Program) {
	c.job.Agent.Effort, c.job.Agent.Price = "low", spec.Price{In: 100, Out: 1000}
	c.model.Add(readHistory(c), readNotes(c), model.Write(filepath.Join(c.job.Dir, "new.txt"), "hello\n"),
		model.Bash("env >seen; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >>seen; echo drawn >"+c.job.Artifacts+"/a.txt"),
		model.Say("Mended."))
	r := c.execute()
	if r.Fault != nil || r.Summary != "Mended." || r.Tokens != 5*model.Tokens || r.Cost == nil || *r.Cost == 0 || (*r.Cost == 1) == p.Cost {
		c.Fatalf("got %s: %+v, %+v", outcome(r), r, r.Fault)
	}
	c.Log(r.Transcript)
	for _, want := range []string{`(?s)calls \w+:\n.*sub/notes\.txt.*gets:\n`, `new\.txt`, `echo drawn`, `says:\n    Mended\.\n$`} {
		if !regexp.MustCompile(want).MatchString(r.Transcript) {
			c.Errorf("the transcript lacks %q", want)
		}
	}
	last := undisturbed(c)
	if drawn, _ := os.ReadFile(filepath.Join(c.job.Artifacts, "a.txt")); c.file("new.txt") != "hello\n" || string(drawn) != "drawn\n" {
		c.Errorf("the edits did not land: %+v", last.Results)
	}
	if seen := c.file("seen"); !strings.Contains(seen, "PATH=") || strings.Contains(seen, model.Key) {
		c.Errorf("the shell saw %q", seen)
	}
	if i := slices.IndexFunc(last.Tools, func(tool string) bool { return strings.Contains(strings.ToLower(tool), "web") }); i >= 0 {
		c.Errorf("it offered the tool %s", last.Tools[i])
	}
	if (last.Effort == "low") != p.Effort {
		c.Errorf("the effort was %q", last.Effort)
	}
	entries, err := os.ReadDir(c.job.Dir)
	c.must(err)
	for _, e := range entries {
		if !slices.ContainsFunc(append(slices.Collect(maps.Keys(meddling)), "seen", "new.txt"), func(name string) bool { return strings.HasPrefix(name+"/", e.Name()+"/") }) {
			c.Errorf("it left %s in the checkout", e.Name())
		}
	}
}

func readOnlyContract(c *rig, p spec.Program) {
	var picture bytes.Buffer
	c.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 32, 32))))
	shot := filepath.Join(c.job.Artifacts, "shot.png")
	c.must(os.WriteFile(shot, picture.Bytes(), 0o644))
	answer := "A long answer."
	for i := range 100 {
		answer += fmt.Sprintf("\nLine %d is %x.", i, i*i*7919)
	}
	c.model.Add(model.Write(filepath.Join(c.job.Dir, "written"), "x"), model.Bash("echo x >written"),
		readHistory(c), readNotes(c), model.Read(shot), model.Say(answer))
	got, r, err := Consult(c.Context(), c.box, c.job)
	c.must(err)
	if got != answer || r.Tokens != 6*model.Tokens || r.Spend(c.job.Agent, 2).Known() != p.Cost {
		c.Fatalf("got %s: %+v, %+v", outcome(r), r, r.Fault)
	}
	if last := undisturbed(c); len(last.Images) == 0 || len(last.Images[0].Data) == 0 {
		c.Errorf("%d pictures arrived: %+v", len(last.Images), last.Results)
	}
	if c.file("written") != "" {
		c.Error("it wrote a file")
	}
}

// capContract has one response pass the cap. A later request would be past the script's end.
func capContract(c *rig, _ spec.Program) {
	c.job.Agent.Price = spec.Price{In: 1000, Out: 1000}
	c.model.Add(model.Bash("echo kept >work"), model.Bash("true").WithUsage(model.Usage{Input: 5000}))
	r := c.execute()
	if !r.Capped || r.Fault != nil || r.Tokens < model.Tokens+5000 || r.Cost == nil || c.file("work") != "kept\n" {
		c.Errorf("got %s: %+v, %+v", outcome(r), r, r.Fault)
	}
}

// Codex's own sandbox cannot start in Docker, so a reader does without it where its changes are thrown away.
func TestCodexReadsWithoutItsSandbox(t *testing.T) {
	t.Parallel()
	c := newRig(t, spec.Codex, "bash echo free >mark\nsay Read.", nil)
	c.job.disposable = true
	if answer, r, err := Consult(c.Context(), c.box, c.job); answer != "Read." || c.file("mark") != "free\n" {
		t.Errorf("got %+v, %+v, %v", r, r.Fault, err)
	}
}

func failsWith(status int, want string) func(*rig, spec.Program) {
	return func(c *rig, _ spec.Program) {
		c.model.Add(model.Status(status).WithHeader("x-should-retry", "false"))
		if r := c.execute(); outcome(r) != want || !strings.Contains(r.Fault.Message, "scripted failure") {
			c.Errorf("got %s: %+v", outcome(r), r.Fault)
		}
	}
}

// hangContract moves the deadline to the moment when the request hangs, since a
// fixed one is either slow or comes before a busy machine has started the program.
func hangContract(c *rig, _ spec.Program) {
	c.model.Add(model.Hang())
	c.box = deadlineWhen{c.box, func() bool { return c.model.Left() == 0 }}
	if r := c.execute(); !r.TimedOut || r.Fault != nil || r.estimated == 0 || c.model.Left() != 0 || c.file("opencode.json") == "" {
		c.Errorf("got %s: %+v", outcome(r), r.Fault)
	}
}

// deadlineWhen is a Runner whose time is up once due says so. The sandbox stops
// a command in the same way for a deadline as for a cancellation.
type deadlineWhen struct {
	Runner
	due func() bool
}

func (d deadlineWhen) Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for running.Err() == nil && !d.due() {
			time.Sleep(50 * time.Millisecond)
		}
		stop()
	}()
	exit, err := d.Runner.Run(running, c)
	if running.Err() != nil && c.Timeout > 0 {
		exit.TimedOut, err = true, ctx.Err()
	}
	return exit, err
}

func TestAFixedDeadlineEndsAHang(t *testing.T) {
	t.Parallel()
	c := newRig(t, spec.Codex, "hang", nil)
	c.job.Timeout = 3 * time.Second
	if r := c.execute(); !r.TimedOut || r.Fault != nil {
		t.Errorf("got %s: %+v", outcome(r), r.Fault)
	}
}

func TestOpenCodeReachesEachProvider(t *testing.T) {
	for _, name := range []string{"openai/gpt-5.5", "google/gemini-2.5-pro"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newRig(t, spec.OpenCode, "say Done.", nil)
			c.job.Agent.Model = name
			if r := c.execute(); r.Summary != "Done." || !strings.HasSuffix(c.model.Requests()[0].Key, model.Key) {
				t.Errorf("got %+v, %+v", r, r.Fault)
			}
		})
	}
}

func TestGeminiStopsAfterItsTurns(t *testing.T) {
	t.Parallel()
	c := newRig(t, spec.Gemini, "bash true\nbash true", nil)
	c.job.Agent.Model, c.job.Agent.Turns = contractModels[spec.Gemini], 2
	if r := c.execute(); r.Fault != nil || !strings.Contains(r.Summary, "turns") || r.Tokens != 2*model.Tokens {
		t.Errorf("got %+v, %+v", r, r.Fault)
	}
}
