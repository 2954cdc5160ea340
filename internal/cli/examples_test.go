package cli_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/testing/forge"
)

// TestExamples runs each example to its end, on a forge that has one issue to triage.
func TestExamples(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/examples/all.txtar")
	must(t, err)
	table, err := os.ReadFile("../../examples/README.md")
	must(t, err)
	for _, template := range scaffold.Templates() {
		if !strings.Contains(string(script), "looptick run "+template.Name+" ") || !strings.Contains(string(table), "("+template.Name+".yml)") {
			t.Errorf("%s needs a run in all.txtar, and a row in examples/README.md", template.Name)
		}
	}

	github := forge.New(t)
	repo := github.CreateRepo("acme/app", forge.Files{"README.md": "An app.\n"})
	repo.SetRole("ann", forge.Write)
	issue := repo.OpenIssue(forge.Issue{Author: "ann", Title: "It crashes", Labels: []string{"needs-triage"}})

	params := scenarios(t, "testdata/examples")
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){
		"close-issue": command(0, "close-issue", func(*testscript.TestScript, []string) { repo.Close(issue) }),
	}
	maps.Copy(params.Cmds, commands)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "GITHUB_API_URL="+github.APIURL, "GITHUB_REPOSITORY=acme/app", "GITHUB_TOKEN="+github.PersonalToken("ann"))
		return setup(env)
	}
	testscript.Run(t, params)
}
