package manual_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/manual"
)

// notRun gives the reason for each example that no test can run as it stands.
var notRun = map[string]string{
	"README.md#looptick":                    "it runs the tests; the scenario demo has its other line",
	"README.md#install":                     ".ci/archives installs from a clone",
	"testing.md#the-simulation":             "it runs tests",
	"getting-started.md#3-run-it-on-github": "it needs gh; the scenario doctor runs the command",
	"stats.md#what-the-money-bought":        "it reads github.com; the scenario stats runs the commands on the test forge",
	"app.md#set-it-up":                      "it needs a browser; serve_setup_test.go runs the command",
	"app.md#set-it-up/2":                    "it serves until it is stopped; the App's scenarios run the command",
	"app.md#in-a-container":                 "it needs Docker",
}

// workflowBefore has the lines that make a whole workflow of each example that shows only a part.
var workflowBefore = map[string]string{
	"README.md#check-any-pull-request/2":    "",
	"running.md#the-workflow":               "",
	"running.md#host":                       "on: push\njobs:\n  tick:\n    runs-on: ubuntu-latest\n",
	"running.md#split":                      "on: issue_comment\n",
	"keys.md#without-a-stored-key":          "on: push\njobs:\n  tick:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: OWNER/looptick@v1\n",
	"checks.md#github-and-ci":               "on: workflow_dispatch\njobs:\n  test: {runs-on: ubuntu-latest, steps: [{run: make}]}\n",
	"pull-requests.md#requiring-the-status": "jobs:\n  tick: {runs-on: ubuntu-latest, steps: [{uses: OWNER/looptick@v1}]}\n",
}

func TestEveryShellExampleIsInAScenario(t *testing.T) {
	paths, _ := filepath.Glob("../../*/testdata/full/*.txtar")
	var scenarios strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		scenarios.Write(text)
	}
	for _, example := range manual.Examples(t) {
		if run := strings.Contains(scenarios.String(), "\nexample '"+example.Name+"' "); example.Language == "sh" && run == (notRun[example.Name] != "") {
			t.Errorf("%s must be either in a scenario, as `example NAME FILE`, or in notRun", example.Name)
		}
	}
	for name := range notRun {
		manual.Text(t, name)
	}
}
