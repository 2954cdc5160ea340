//go:build full

package cli_test

import (
	"maps"
	"os"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/looptick/looptick/internal/testing/model"
	"github.com/looptick/looptick/internal/testing/tools"
)

type modelKey struct{}

// TestClaudeScenarios runs testdata/full/*.txtar, with the pinned Claude Code and Go on PATH.
func TestClaudeScenarios(t *testing.T) {
	path := tools.Claude(t) + ":" + tools.Dir(t) + "/go/bin:/usr/bin:/bin"
	params := scenarios(t, "testdata/full")
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){
		"module": command(0, "module", func(ts *testscript.TestScript, _ []string) {
			ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(tools.Module(t))))
		}),
		"model": command(1, "model FILE", func(ts *testscript.TestScript, args []string) {
			replies, err := model.Parse(ts.ReadFile(args[0]))
			ts.Check(err)
			modelOf(ts).Add(replies...)
		}),
		"asked": command(1, "asked REGEXP", func(ts *testscript.TestScript, args []string) {
			requests := modelOf(ts).Requests()
			if left := modelOf(ts).Left(); left != 0 || len(requests) == 0 {
				ts.Fatalf("%d requests came, and %d replies are left", len(requests), left)
			}
			if prompt := requests[len(requests)-1].Prompt; !regexp.MustCompile(args[0]).MatchString(prompt) {
				ts.Fatalf("the last prompt does not match:\n%s", prompt)
			}
		}),
	}
	maps.Copy(params.Cmds, commands)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setup(env)
		server := model.New(t)
		env.Values[modelKey{}] = server
		env.Vars = append(env.Vars, server.Env()...)
		env.Setenv("PATH", env.Getenv("PATH")+":"+path)
		return err
	}
	testscript.Run(t, params)
}

func modelOf(ts *testscript.TestScript) *model.Server { return ts.Value(modelKey{}).(*model.Server) }
