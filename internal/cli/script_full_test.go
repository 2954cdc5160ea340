//go:build full

package cli_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/looptick/looptick/internal/testing/manual"
	"github.com/looptick/looptick/internal/testing/model"
	"github.com/looptick/looptick/internal/testing/program"
	"github.com/looptick/looptick/internal/testing/tools"
)

type modelKey struct{}

// TestClaudeScenarios runs testdata/full/*.txtar, with the pinned agent programs and Go on PATH.
func TestClaudeScenarios(t *testing.T) {
	path := tools.Agents(t) + ":" + tools.Dir(t) + "/go/bin:/usr/bin:/bin"
	params := scenarios(t, "testdata/full")
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){
		"module": command(0, "module", func(ts *testscript.TestScript, _ []string) {
			ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(tools.Module(t))))
		}),
		"warm-go": command(0, "warm-go", func(ts *testscript.TestScript, _ []string) {
			tools.WarmGo(t, ts.Getenv("SHARED")+"/bin", ts.Getenv("SHARED"))
		}),
		"released": command(0, "released", func(ts *testscript.TestScript, _ []string) { ts.Setenv("RELEASED", program.Released(t)) }),
		"example": command(2, "example NAME FILE", func(ts *testscript.TestScript, args []string) {
			ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(manual.Text(t, args[0])), 0o644))
		}),
		"model": command(1, "model FILE", func(ts *testscript.TestScript, args []string) {
			replies, err := model.Parse(ts.ReadFile(args[0]))
			ts.Check(err)
			modelOf(ts).Add(replies...)
		}),
		"asked": command(1, "asked REGEXP", func(ts *testscript.TestScript, args []string) {
			if prompt := lastRequest(ts).Prompt; !regexp.MustCompile(args[0]).MatchString(prompt) {
				ts.Fatalf("the last prompt does not match:\n%s", prompt)
			}
		}),
		"reviewed": command(1, "reviewed REGEXP", func(ts *testscript.TestScript, args []string) {
			requests := allRequests(ts)
			if r := requests[len(requests)-1]; !r.AsksForReview() || !regexp.MustCompile(args[0]).MatchString(r.Prompt) {
				ts.Fatalf("the last prompt is no review that matches:\n%s", r.Prompt)
			}
		}),
		"sent": command(2, "sent tools|results REGEXP", sent),
		"saw": command(1, "saw FILE", func(ts *testscript.TestScript, args []string) {
			images := lastRequest(ts).Images
			if !slices.ContainsFunc(images, func(i model.Image) bool { return string(i.Data) == ts.ReadFile(args[0]) }) {
				ts.Fatalf("it is not among the last request's %d images", len(images))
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

// lastRequest returns the last one that is not the reviewer's.
func lastRequest(ts *testscript.TestScript) model.Request {
	requests := slices.DeleteFunc(allRequests(ts), model.Request.AsksForReview)
	if len(requests) == 0 {
		ts.Fatalf("only the reviewer was asked")
	}
	return requests[len(requests)-1]
}

func allRequests(ts *testscript.TestScript) []model.Request {
	requests := modelOf(ts).Requests()
	if left := modelOf(ts).Left(); left != 0 || len(requests) == 0 {
		ts.Fatalf("%d requests came, and %d replies are left", len(requests), left)
	}
	return requests
}

func sent(ts *testscript.TestScript, args []string) {
	request := lastRequest(ts)
	parts := map[string]string{"tools": strings.Join(slices.Sorted(slices.Values(request.Tools)), " ")}
	for _, r := range request.Results {
		parts["results"] += map[bool]string{false: "ok: ", true: "error: "}[r.IsError] + r.Text
	}
	if !regexp.MustCompile(args[1]).MatchString(parts[args[0]]) {
		ts.Fatalf("the last request's %s do not match:\n%s", args[0], parts[args[0]])
	}
}
