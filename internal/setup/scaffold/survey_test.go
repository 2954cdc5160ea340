package scaffold_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
)

const (
	ciFile = ".github/workflows/ci.yml=on: pull_request\n"
	tested = `package.json={"scripts": {"test": "jest"}}`
)

// surveys are repositories, with the setup and checks that init finds, and what its workflow must have and lack.
var surveys = map[string]struct {
	files            []string
	want             string
	workflow, absent []string
}{
	"the newest ordinary combination on Linux": {
		files: []string{"api/pyproject.toml", ciFile + `
env: {MODE: quick, KEY: "${{ secrets.KEY }}"}
jobs:
  lowest: {steps: [{run: pytest --lowest}]}
  test:
    runs-on: ${{ matrix.os }}
    defaults: {run: {working-directory: api}}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        python: [3.9, 3.10, 3.11, pypy3.12]
        exclude: [{os: ubuntu-latest, python: 3.11}]
        include: [{python: 3.10, extra: all}]
    services:
      db: {image: "postgres:16", ports: [5432], env: {POSTGRES_PASSWORD: postgres}}
      private: {image: x, env: {A: "${{ secrets.A }}"}}
    steps:
      - {uses: actions/setup-python@v2, with: {python-version: "${{ matrix.python }}", cache: pip, token: "${{ secrets.T }}"}}
      - run: |
          sudo apt-get install libpq-dev
          pip install .[${{ matrix.extra || 'none' }}]
      - {run: choco install x, if: runner.os == 'Windows'}
      - run: pytest --port ${{ job.services.db.ports[5432] }}
      - run: ./notify $KEY
      - run: twine upload dist/*`},
		want: "python3 -m venv .venv; cd api && . ../.venv/bin/activate && MODE=quick pip install .[all] => " +
			"api[api/**]: . ../.venv/bin/activate && MODE=quick pytest --port 5432",
		workflow: []string{"setup-python@v5", "{python-version: '3.10'}", "run: cd api && sudo apt-get install libpq-dev", "ports: ['5432:5432']", "default_branch"},
		absent:   []string{"secrets.T", "private", "cache"},
	},
	"a called workflow and a composite action": {
		files: []string{tested, ciFile + "jobs: {test: {uses: ./.github/workflows/inner.yml, with: {node: 24}}}",
			`.github/workflows/inner.yml=
on: workflow_call
jobs:
  test:
    steps:
      - {uses: ./.github/install, with: {version: "${{ inputs.node }}"}}
      - run: pnpm build && pnpm test
      - run: pnpm publish`, `.github/install/action.yml=
inputs: {pnpm: {default: 9}}
runs:
  steps:
    - {uses: pnpm/action-setup@v4, with: {version: "${{ inputs.pnpm }}"}}
    - {uses: actions/setup-node@v4, with: {node-version: "${{ inputs.version }}"}}
    - {run: pnpm install, shell: bash}`},
		want:     "npx --yes pnpm@9 install => []: npx --yes pnpm@9 build; []: npx --yes pnpm@9 test",
		workflow: []string{"{node-version: '24'}"}, absent: []string{"checkout", "pnpm"},
	},
	"a matrix of folders, and a package that CI leaves out": {
		files: []string{"a/go.mod", "b/go.mod=replace a => ../a", "web/" + tested, "examples/x/" + tested, "tools/go.mod",
			ciFile + `jobs: {test: {strategy: {matrix: {dir: [a, b]}}, steps: [{run: "cd ${{ matrix.dir }} && go test -race ./..."}]}}`},
		want: "cd a && go mod download; cd b && go mod download; cd web && npm install --no-package-lock => " +
			"a[a/**]: go test -race ./...; b[b/** a/**]: go test -race ./...; web[web/**]: npm test",
		absent: []string{"setup-"},
	},
	"a workspace with no test script of its own": {
		files: []string{`package.json={"workspaces": ["p/*"]}`, "package-lock.json", `p/lib/package.json={"name": "lib"}`,
			`p/app/package.json={"dependencies": {"lib": "*"}, "scripts": {"test": "jest"}}`},
		want: "npm ci => p/app[p/app/** p/lib/** *.{json,yaml,lock,js,mjs,ts}]: npm test",
	},
	"no CI, and a toolchain that the container lacks": {
		files:    []string{"pom.xml=<maven.compiler.release>25</maven.compiler.release>", "core/pom.xml"},
		want:     " => []: mvn --batch-mode test",
		workflow: []string{"{java-version: '25', distribution: temurin}"},
	},
	"functions, comparisons and nvm": {
		files: []string{tested, ciFile + `
jobs:
  test:
    strategy: {matrix: {node: [18, 24]}}
    steps:
      - run: nvm install ${{ matrix.node }} && npm i -fg corepack && npm ci
      - {run: npm run test:old, if: matrix.node < 20}
      - run: npm test -- ${{ format('--node={0}', matrix.node) }}
      - run: npm run test:perf`},
		want:     "npm ci => []: npm test -- --node=24",
		workflow: []string{"{node-version: '24'}"},
	},
	"an action that installs the dependencies": {
		files: []string{"composer.json", ciFile + "jobs: {test: {steps: [{run: composer require a/b --no-update}, {uses: ramsey/composer-install@v3}, {run: composer exec phpunit}]}}"},
		want:  "composer require a/b --no-update; composer install --no-interaction => []: composer exec phpunit",
	},
	"an action that uses itself": {
		files: []string{"go.mod", "action.yml=runs: {steps: [{uses: ./}]}", ciFile + "jobs: {test: {steps: [{uses: ./}, {run: 'go test ${{ steps.a.outputs.b }}'}]}}"},
		want:  "go mod download => []: go test ./...",
	},
}

// surveyed returns the loop and the host action's workflow that init would write.
func surveyed(t *testing.T, files []string) ([]scaffold.Loop, string) {
	t.Helper()
	found := scaffold.Explore(tree(files...), ".")
	text, err := scaffold.Templates()[0].Fill(scaffold.Values{Setup: found.Setup, Checks: found.Checks})
	def, parseErr := spec.Parse("a.yml", []byte(text))
	loops := []scaffold.Loop{{File: "a.yml", Definition: def}}
	workflow, workflowErr := scaffold.NewWorkflow(scaffold.Action{Repository: "me/copy", Ref: "v1", Host: true}, found.Runner.Completed(tree(files...), loops), loops, "main")
	if err != nil || parseErr != nil || workflowErr != nil {
		t.Fatal(err, parseErr, workflowErr)
	}
	return loops, workflow
}

func TestExplore(t *testing.T) {
	for name, c := range surveys {
		loops, workflow := surveyed(t, c.files)
		var checks []string
		for _, check := range loops[0].Verify {
			checks = append(checks, fmt.Sprintf("%s%v: %s", check.Dir, check.Paths, check.Run))
		}
		if got := strings.Join(loops[0].Setup, "; ") + " => " + strings.Join(checks, "; "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
		for _, text := range slices.Concat(c.workflow, c.absent) {
			if strings.Contains(workflow, text) != slices.Contains(c.workflow, text) {
				t.Errorf("%s: the workflow is wrong about %q:\n%s", name, text, workflow)
			}
		}
		files := tree(append(c.files, scaffold.WorkflowFile+"="+workflow)...)
		if w := scaffold.Workflows(files); !w[0].Action.Host || scaffold.ToolchainGaps(files, w, loops) != nil {
			t.Errorf("%s: its own workflow is not recognised, or lacks %v", name, scaffold.ToolchainGaps(files, w, loops))
		}
	}
}

func TestToolchainGaps(t *testing.T) {
	const container, host = "{uses: me/looptick@v1}", "{uses: me/looptick/host@v1}"
	for _, c := range []struct{ steps, keys, want string }{
		{container, "verify: go test ./...", ""},
		{container, "verify: make test", "needs Rust, and the container has none; use me/looptick/host@v1"},
		{container, "verify: npm test", "needs Node 24 or later, by package.json, and the container has 22"},
		{container, "setup: pip install uv\nverify: uv run pytest", ""},
		{host, "verify: make test", ""},
		{host, "verify: uv run pytest", "add one with `uses: astral-sh/setup-uv"},
		{"{run: pipx install uv}, " + host, "verify: uv run pytest", ""},
		{"{uses: actions/setup-node@v4, with: {node-version: 20}}, " + host, "verify: npm test", "the job installs 20; raise `node-version`"},
	} {
		def, err := spec.Parse("a.yml", []byte(c.keys))
		files := tree("Makefile=test: unit\nunit:\n\t@cargo test\nother:\n\tdotnet test\n", `package.json={"engines": {"node": ">=24"}}`,
			scaffold.WorkflowFile+"=jobs: {a: {steps: ["+c.steps+"]}}")
		got := scaffold.ToolchainGaps(files, scaffold.Workflows(files), []scaffold.Loop{{File: "a.yml", Definition: def}})
		if err != nil || len(got) != min(len(c.want), 1) || !strings.Contains(fmt.Sprint(got), c.want) {
			t.Errorf("%s with %s: %v, %v; want %q", c.keys, c.steps, got, err, c.want)
		}
	}
}
