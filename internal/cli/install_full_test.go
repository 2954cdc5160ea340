//go:build full

package cli_test

import (
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/looptick/looptick/internal/mcp"
	"github.com/looptick/looptick/internal/testing/model"
	"github.com/looptick/looptick/internal/testing/tools"
)

// TestHosts runs testdata/hosts/*.txtar: each pinned agent program, wired by install.
// A PREFIX is what the host puts before "start" in the name of loop.start.
func TestHosts(t *testing.T) {
	path := tools.Agents(t) + ":/usr/bin:/bin"
	params := scenarios(t, "testdata/hosts")
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){
		// chore leaves a history in which prospect finds one.
		"chore": command(0, "chore", func(ts *testscript.TestScript, _ []string) {
			for range 3 {
				ts.Check(ts.Exec("looptick", "run", "green", "--goal", "Refresh the answer"))
			}
		}),
		"drives": command(2, "drives PREFIX PROGRAM [ARG...]", drives),
		"offered": command(1, "offered PREFIX", func(ts *testscript.TestScript, args []string) {
			for _, name := range mcp.Tools() {
				told(ts, []string{regexp.QuoteMeta(args[0]+strings.TrimPrefix(name, "loop.")) + `\b`})
			}
		}),
		"told": command(1, "told REGEXP", told),
	}
	maps.Copy(params.Cmds, commands)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err, server := setup(env), model.New(t)
		env.Values[modelKey{}], env.Vars = server, append(env.Vars, server.Env()...)
		env.Setenv("PATH", env.Getenv("PATH")+":"+path)
		return err
	}
	testscript.Run(t, params)
}

// drives runs a host whose model starts a loop, fails its check, mends it and finishes.
func drives(ts *testscript.TestScript, args []string) {
	observe := model.Call(args[0]+"observe", `{"loop_id": "{{loop_id}}", "action": {"did": "work"}, "observation": {}}`)
	modelOf(ts).Add(
		model.Call(args[0]+"start", `{"config": {"verifier": {"type": "shell", "command": "sh check.sh"}, `+
			`"stop": {"any": [{"type": "verifier_pass", "count": 1}, {"type": "max_iter", "value": 5}]}}}`),
		observe, model.Bash("echo 42 >answer"), observe,
		model.Call(args[0]+"finish", `{"loop_id": "{{loop_id}}", "outcome": "completed"}`),
		model.Say("Done."))
	ts.Check(ts.Exec(args[1], args[2:]...))
	sent(ts, []string{"results", `(?s)should_stop\W+false.*should_stop\W+true.*final_state\W+finished`})
	told(ts, []string{`verify-and-fix[\s\S]+Repairs code here and now`})
}

// told asserts on all that the host put before the model.
func told(ts *testscript.TestScript, args []string) {
	r := lastRequest(ts)
	if all := r.System + r.Prompt + strings.Join(r.Tools, "\n"); !regexp.MustCompile(args[0]).MatchString(all) {
		ts.Fatalf("the last request does not match %s:\n%s", args[0], all)
	}
}
