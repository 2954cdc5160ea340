package doctor

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/testing/manual"
	"github.com/looptick/looptick/internal/view"
)

// The parts of the README's workflow.
const (
	uses = "      - uses: acme/looptick@v1\n"
	with = "        with: {agent: claude, verify: go test ./...}\n"
	env  = "        env:\n          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}\n"
	job  = "    runs-on: ubuntu-latest\n    steps:\n" + uses + with + env
	call = "    uses: acme/looptick/.github/workflows/split.yml@v1\n    with: {agent: claude, verify: make}\n"
)

// manualWith returns the manual's short workflow, with pairs of old and new text replaced, and files given as "PATH=CONTENT".
func manualWith(t *testing.T, edits []string, files ...string) Repository {
	t.Helper()
	text := strings.ReplaceAll(manual.Text(t, "running.md#the-workflow"), "OWNER", "acme")
	for pair := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("no %q in\n%s", pair[0], text)
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	tree := fstest.MapFS{scaffold.WorkflowFile: {Data: []byte(text)}}
	p := Repository{Branch: "main", Files: tree}
	p.Catalog.Read = func(file string) ([]byte, error) { return fs.ReadFile(tree, file) }
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		if tree[name] = (&fstest.MapFile{Data: []byte(content)}); path.Dir(name) != spec.Dir {
			continue
		}
		p.Catalog.Files = append(p.Catalog.Files, path.Base(name))
		if def, err := spec.Parse(name, []byte(content)); err != nil {
			p.Invalid = append(p.Invalid, err)
		} else {
			p.Loops = append(p.Loops, scaffold.Loop{File: name, Definition: def})
		}
	}
	return p
}

func troubles(all view.Findings) (texts []string) {
	for _, f := range all {
		if f.Level != view.OK {
			texts = append(texts, string(f.Level)+": "+f.Text)
		}
	}
	return texts
}

func TestFileFindings(t *testing.T) {
	type list = []string
	const (
		deps     = ".github/loops/deps.yml={goal: Update., verify: make, agent: claude}"
		other    = ".github/workflows/other.yml="
		needsKey = "problem: a loop needs ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN or CLAUDE_CODE_OAUTH_TOKEN; "
		jobKey   = "    runs-on:"
	)
	split, err := os.ReadFile("../../../.github/workflows/split.yml")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ edits, files, want list }{
		"as it is": {},

		"no key":                    {list{env, ""}, nil, list{needsKey + "under the step's `env`, add `ANTHROPIC_API_KEY: "}},
		"no key, for two loops":     {list{env, ""}, list{deps}, list{needsKey}},
		"a key in a comment":        {list{"  ANTHROPIC", "  # ANTHROPIC"}, nil, list{needsKey}},
		"a key in lower case":       {list{"ANTHROPIC_API_KEY:", "anthropic_api_key:"}, nil, list{needsKey}},
		"a later step's key":        {list{env, "      - run: make\n" + env}, nil, list{needsKey}},
		"another agent's key":       {list{"claude", "codex"}, nil, list{"needs OPENAI_API_KEY"}},
		"a subscription":            {list{"ANTHROPIC_API_KEY:", "CLAUDE_CODE_OAUTH_TOKEN:"}, list{deps}, nil},
		"the workflow's key":        {list{env, "", "jobs:", "env: {ANTHROPIC_API_KEY: x}\njobs:"}, nil, nil},
		"a key that a step exports": {list{env, "", uses, "      - run: echo ANTHROPIC_API_KEY=$(vault) >>$GITHUB_ENV\n" + uses}, nil, nil},
		"a variable only named":     {list{"{agent:", "{env: DB_URL, agent:"}, nil, list{"needs DB_URL"}},
		"perhaps another login": {list{with, "", "ANTHROPIC_API_KEY:", "AWS_KEY:"},
			list{strings.Replace(deps, "claude", "{use: claude, env: AWS_KEY}", 1)}, list{"note: a loop needs ANTHROPIC_API_KEY"}},

		"no loop":                        {list{with + env, ""}, nil, list{"problem: there is no loop to run"}},
		"half a loop":                    {list{"agent: claude, ", ""}, nil, list{"has no agent"}},
		"a loop in a file":               {list{with, ""}, list{deps}, nil},
		"a loop that is not defined":     {list{with, "        with: {loop: dpes}\n"}, list{deps}, list{`did you mean "deps"`}},
		"a loop that is not valid":       {list{with, "        with: {loop: deps}\n"}, list{strings.Replace(deps, "verify", "verfy", 1)}, list{"deps.yml:1"}},
		"an agent that the step changes": {list{"agent: claude", "loop: deps, agent-run: ./fix", env, ""}, list{deps}, nil},
		"default.yml before the inputs":  {list{"claude", "codex"}, list{strings.Replace(deps, "deps", "default", 1)}, nil},

		"a slip in a name":  {list{"agent: claude", "agnet: cluade"}, nil, list{`no input "agnet"; did you mean "agent"?`}},
		"a slip in a value": {list{"claude", "cluade"}, nil, list{"it must be claude"}},
		"other wrong values": {list{"{agent:", "{attempts: many, daily-cost: lots, fail-on: done, workflow: gone.yml, agent:"}, nil,
			list{"attempts", "daily-cost", `fail-on has "done"`, `"gone.yml"`}},
		"right values":  {list{"{agent:", "{attempts: 2, daily-cost: 2.5, fail-on: 'Stopped, error', workflow: loop.yml, setup: true, goal: , Agent:"}, nil, nil},
		"a list":        {list{"go test ./...", "[a, b]"}, nil, list{"GitHub takes only text"}},
		"expressions":   {list{"claude", "'${{ vars.A }}', attempts: '${{ vars.N }}', env: '${{ vars.E }}', loop: '${{ inputs.loop }}'", env, ""}, nil, nil},
		"a second step": {list{env, env + uses + "        with: {gaol: x}\n"}, nil, list{`"goal"`}},

		"a group":            {list{"jobs:", "concurrency: loop\njobs:"}, nil, list{"problem: GitHub cancels waiting runs"}},
		"the job's group":    {list{jobKey, "    concurrency: {group: '${{ github.ref }}'}\n" + jobKey}, nil, list{"`concurrency`"}},
		"a group of one run": {list{"jobs:", "concurrency: x-${{ github.run_id }}\njobs:"}, nil, nil},

		"split, with OWNER":       {list{job, call + "    secrets: inherit\n", "acme", "OWNER"}, nil, list{"problem: OWNER is a placeholder"}},
		"split, inheriting":       {list{job, call + "    secrets: inherit\n"}, list{deps}, nil},
		"split, with no key":      {list{job, call}, nil, list{needsKey + "under the job's `secrets`, add `ANTHROPIC_API_KEY: "}},
		"split, with no variable": {list{job, call + "    secrets: {ANTHROPIC_API_KEY: x}\n", "{agent:", "{runs-on: big, env: DB, agent:"}, nil, list{"`variables: DB=${{ secrets.DB }}`"}},
		"split, misplaced":        {list{job, call + "    secrets: {DB: x}\n", "{agent:", "{github-token: x, agent:"}, nil, list{"to `secrets`", `no secret "DB"`}},
		"split, in the repository": {list{job, call + "    secrets: inherit\n", "acme/looptick/", "./", "@v1", ""},
			list{".github/workflows/split.yml=" + string(split)}, nil},

		"a namesake":                       {nil, list{other + "on: push\njobs: {a: {steps: [{uses: acme/looptick-tools/lint@v1}]}}"}, nil},
		"a namesake before the step":       {list{uses, "      - {uses: acme/looptick-lint@v1, with: {strict: true}}\n" + uses}, nil, nil},
		"a renamed copy":                   {list{"acme/looptick", "acme/mine", env, ""}, nil, list{needsKey}},
		"a renamed copy with no inputs":    {list{"acme/looptick", "acme/mine", with + env, ""}, nil, list{"no loop to run"}},
		"a renamed copy with a slip":       {list{"acme/looptick", "acme/looptick-fork", "agent:", "agnet:"}, nil, list{`"agnet"`}},
		"an unreadable one hides no other": {list{", actions: write", ""}, list{other + "on: [looptick"}, list{"lacks permissions", "cannot be read"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := troubles(manualWith(t, c.edits, c.files...).FileFindings()); !slices.EqualFunc(got, c.want, strings.Contains) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestInheritedSecretsAreLookedForInTheRepository(t *testing.T) {
	p := manualWith(t, []string{job, call + "    secrets: inherit\n", "{agent:", "{env: DB, agent:"})
	workflows := scaffold.Workflows(p.Files)
	loops, _ := scaffold.Served(workflows, p.Catalog, p.Loops)
	for has, want := range map[string][]string{
		"ANTHROPIC_AUTH_TOKEN DB": {"`gh secret set ANTHROPIC_API_KEY`", "`gh secret set VARIABLES` adds it, as a line DB=VALUE"},
		"CLAUDE_CODE_OAUTH_TOKEN": {"needs DB"},
		"VARIABLES":               nil,
	} {
		var all findings
		all.secrets(workflows, loops, strings.Fields(has), nil)
		if got := troubles(all.Findings); !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("with %s, got %q, want %q", has, got, want)
		}
	}
}
