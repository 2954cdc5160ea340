package scaffold_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/testing/manual"
)

// tree makes files from "NAME" or "NAME=CONTENT".
func tree(files ...string) fstest.MapFS {
	all := fstest.MapFS{}
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		all[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
	}
	return all
}

func TestDetect(t *testing.T) {
	const (
		berry  = "npx --yes --package @yarnpkg/cli-dist@4.1.0 yarn"
		venv   = "python3 -m venv .venv; "
		pip    = ".venv/bin/python -m pip install "
		pytest = " => .venv/bin/python -m pytest"
	)
	for want, files := range map[string][]string{
		" => ":                                      {"README.md", "go.mod/a-folder"},
		"go mod download => go test ./...":          {"go.mod", tested, "requirements.txt", "Makefile=test:"},
		"go mod download => go test work":           {"go.work"},
		" => go test ./...":                         {"go.mod", "vendor/modules.txt"},
		" => mvn --batch-mode test":                 {"pom.xml"},
		" => sh gradlew --no-daemon test":           {"settings.gradle.kts", "gradlew"},
		" => make test":                             {"Makefile=check: lint\r\nall test: app\r\n"},
		" => make check":                            {"GNUmakefile=test := 1\n.PHONY: test\ncheck:\n"},
		"npm ci => npm test":                        {"package.json=\ufeff{\r\n\"scripts\": {\"test\": \"jest\"}}", "package-lock.json", "requirements.txt"},
		"dotnet restore a.sln => dotnet test a.sln": {"a.sln"},
		"composer install --no-interaction => vendor/bin/phpunit":                           {"composer.json", "phpunit.xml.dist"},
		`bundle config set --global path "$HOME/gems"; bundle install => bundle exec rspec`: {"Gemfile", ".rspec"},
		"npm ci => make test":               {"package.json={", "package-lock.json", "Makefile=test:"},
		"npm install --no-package-lock => ": {`package.json={"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},

		"cargo fetch --locked => cargo test --workspace --no-fail-fast":              {"Cargo.toml=[workspace]", "Cargo.lock"},
		"npx --yes pnpm@10 install --frozen-lockfile => npx --yes pnpm@10 test":      {tested, "pnpm-lock.yaml"},
		"npx --yes yarn@1 install --frozen-lockfile => npx --yes yarn@1 test":        {tested, "yarn.lock"},
		berry + " install --immutable => " + berry + " test":                         {`package.json={"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}`, "yarn.lock=__metadata:", "pnpm-lock.yaml"},
		"npx --yes bun install --frozen-lockfile => npx --yes bun run test":          {tested, "bun.lock"},
		venv + pip + "pytest -r requirements.txt -e ." + pytest:                      {"setup.py", "requirements.txt"},
		venv + pip + "pytest -e '.[test]'" + pytest:                                  {"pyproject.toml=[project.optional-dependencies]\ndev = []\ntest = []"},
		venv + pip + "'pip>=25.1'; " + pip + "pytest --group dev" + pytest:           {"pyproject.toml=[dependency-groups]\ndev = [{include-group = 'a'}]"},
		venv + pip + "pytest -r requirements.txt => .venv/bin/python manage.py test": {"requirements.txt", "manage.py"},
	} {
		p := scaffold.Detect(tree(files...), "deep/in")
		if got := strings.Join(p.Setup, "; ") + " => " + strings.Join(p.Verify, "; "); got != want {
			t.Errorf("%q gives %q, want %q", files, got, want)
		}
	}
}

// Were an example to spell one of the lines differently, a Go command would stay in it.
func TestTemplatesTakeAnyText(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a1.'\"\\#:-&*!{}[],|>%@`?$~= \n\t"))), rapid.SampledFrom([]string{"null", "~", "a: b", "a #b", "1e3", "- a"})).
		Filter(func(s string) bool { return s != "" && s == strings.TrimSpace(s) && !strings.ContainsAny(s, "\x00\r") })
	command := text.Filter(func(s string) bool { return !strings.HasPrefix(s, "-") }) // a definition refuses the others
	templates := slices.DeleteFunc(scaffold.Templates(), func(t scaffold.Template) bool { return !t.RunsTests() })
	if len(templates) != len(scaffold.Templates())-1 {
		t.Errorf("%d templates have a place for the tests; all but triage should", len(templates))
	}
	rapid.Check(t, func(t *rapid.T) {
		v := scaffold.Values{
			Name: "x", Goal: text.Draw(t, "goal"), AgentRun: command.Draw(t, "agent"),
			Setup: rapid.SliceOfN(command, 0, 2).Draw(t, "setup"), Verify: rapid.SliceOfN(command, 1, 2).Draw(t, "verify"),
		}
		for _, template := range templates {
			filled, err := template.Fill(v)
			def, parseErr := spec.Parse(template.Name, []byte(filled))
			if err != nil || parseErr != nil {
				t.Fatalf("%v, %v in\n%s", err, parseErr, filled)
			}
			var verify []string
			for _, c := range def.Checks(spec.KindRun)[:len(v.Verify)] {
				verify = append(verify, c.Run)
			}
			if def.Goal != v.Goal || def.Agent.Run != v.AgentRun || !slices.Equal(def.Setup, v.Setup) || !slices.Equal(verify, v.Verify) {
				t.Fatalf("%+v came back as %+v from\n%s", v, def, filled)
			}
		}
	})
}

func loopOn(t *testing.T, on string) scaffold.Loop {
	t.Helper()
	def, err := spec.Parse("a.yml", []byte("agent: claude\non: "+on))
	if err != nil {
		t.Fatal(err)
	}
	return scaffold.Loop{File: "a.yml", Definition: def}
}

func gaps(workflow string, loops ...scaffold.Loop) (texts []string) {
	workflow = strings.ReplaceAll(workflow, "OWNER", "me")
	for _, gap := range scaffold.Gaps(scaffold.Workflows(tree(scaffold.WorkflowFile+"="+workflow)), loops, "main") {
		texts = append(texts, gap.Text)
	}
	return texts
}

// awkward are triggers that a definition takes and GitHub, as they stand, does not.
var awkward = []string{
	`{schedule: ["* * * * *", "0,2 9 ? * MON", "30 2 * * *"], timezone: Europe/Berlin}`,
	`{schedule: "0 0 29 2 *", issues: {labels: loop}}`,
	`{push: {branches: ["release/{a,b}", "v?"], paths: ["src/*.{c,h}", .github, "**/go.mod", "a b", "c++"]}}`,
	`{push: {}}`,
	`{ci-failure: {}}`,
	`{pull-requests: {authors: "dependabot[bot]", labels: loop}, push: {paths: docs}}`,
}

func TestANewWorkflowLacksNothing(t *testing.T) {
	for _, on := range awkward {
		text, err := scaffold.NewWorkflow(scaffold.Unpublished, scaffold.Runner{}, []scaffold.Loop{loopOn(t, on)}, "main")
		if got := gaps(text, loopOn(t, on)); got != nil || err != nil {
			t.Errorf("for %s: %v, %q in\n%s", on, err, got, text)
		}
	}
}

func TestTheTriggersAdvisedBesideADispatchAreEnough(t *testing.T) {
	workflow := "permissions: write-all\njobs: {a: {steps: [{uses: me/looptick@v1}]}}\non:\n  workflow_dispatch: {inputs: {loop: {}}}\n"
	for _, on := range awkward {
		advice := gaps(workflow, loopOn(t, on))
		if len(advice) != 1 || strings.Contains(advice[0], "--force") {
			t.Fatalf("for %s, got %q", on, advice)
		}
		_, entries, _ := strings.Cut(strings.TrimSuffix(advice[0], "`"), "add `")
		mended := workflow + "  " + strings.ReplaceAll(entries, "` and `", "\n  ")
		if got := gaps(mended, loopOn(t, on)); got != nil {
			t.Errorf("for %s: %q in\n%s", on, got, mended)
		}
	}
}

func TestGaps(t *testing.T) {
	const (
		job    = "\njobs: {a: {steps: [{uses: actions/checkout@v4}]}, b: {steps: [{uses: me/looptick/host@v1}]}}"
		basics = "permissions: write-all" + job + "\non:\n  issue_comment:\n  workflow_dispatch: {inputs: {loop: {type: string}}}\n  schedule: [{cron: '17 */6 * * *'}]\n"
	)
	for _, c := range []struct {
		workflow, on string
		want         []string
	}{
		{manual.Text(t, "running.md#the-workflow"), "{}", nil},
		{"", "{}", nil},
		{"", "{push: {}}", []string{"no workflow runs looptick"}},
		{"on: [looptick", "{}", []string{"cannot be read"}},
		{"on: workflow_dispatch" + job, "{schedule: '1 2 * * *'}", []string{"names no permissions", "start the next", "unheard", "revives", "never starts"}},
		{strings.Replace(basics, "write-all", "{contents: write, issues: read, statuses: write}", 1), "{}", []string{"`pull-requests: write, issues: write, actions: write`"}},
		{strings.Replace(basics, "b: {", "b: {permissions: read-all, ", 1), "{}", []string{"lacks permissions"}},
		{strings.NewReplacer("write-all", "{}", "@v1", "@v1, with: {github-token: '${{ secrets.PAT }}'}").Replace(basics), "{}", nil},
		{strings.NewReplacer("write-all", "{}", "@v1", "@v1, with: {github-token: '${{ secrets.PAT || github.token }}'}").Replace(basics), "{}", []string{"lacks permissions"}},
		{"\ufeff" + strings.ReplaceAll(basics, "\n", "\r\n"), "{schedule: '17 6 * * 1'}", nil},
		{basics, "{schedule: '17 6 * * *', timezone: Europe/Berlin}", []string{"up to 2h late"}},
		{basics + "  issues: {types: closed}", "{issues: {labels: loop}}", []string{"no label"}},
		{basics + "  issues:\n  push:", "{issues: {labels: loop}, push: {branches: 'v*'}}", nil},
		{basics + "  push: {branches: ['**', '!old/*'], paths: '**.go'}", "{push: {paths: 'cmd/*.go'}}", nil},
		{basics + "  push: {branches: ['**', '!main']}", "{push: {}}", []string{"some of its pushes"}},
		{basics + "  push: {tags: 'v*'}", "{push: {}}", []string{"some of its pushes"}},
		{basics + "  push: {paths: web}", "{push: {paths: web}}", []string{"some of its pushes"}},
	} {
		if got := gaps(c.workflow, loopOn(t, c.on)); !slices.EqualFunc(got, c.want, strings.Contains) {
			t.Errorf("for %s, got %q, want %q, with\n%s", c.on, got, c.want, c.workflow)
		}
	}
}

func TestAWorkflowsSecrets(t *testing.T) {
	w := scaffold.Workflows(tree(scaffold.WorkflowFile + `=
jobs:
  tick:
    steps:
      - uses: me/looptick@v1 # ${{ secrets.OLD }}
        # OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        env: {ANTHROPIC_API_KEY: "${{ secrets.model }}", DB: "${{secrets.DB}}", GH: "${{ secrets.GITHUB_TOKEN }}"}
`))[0]
	if got, want := w.Secrets(), []string{"MODEL", "DB"}; !slices.Equal(got, want) {
		t.Errorf("it uses %q, want %q", got, want)
	}
}
