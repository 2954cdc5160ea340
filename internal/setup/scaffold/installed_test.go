package scaffold

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/goccy/go-yaml"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/workflow"
)

func TestInputsAreThoseDeclared(t *testing.T) {
	type declared struct{ Inputs, Secrets map[string]struct{} }
	var action declared
	var split struct {
		On struct {
			Call declared `yaml:"workflow_call"`
		}
	}
	actionText, err := os.ReadFile("../../../action.yml")
	splitText, splitErr := os.ReadFile("../../.." + splitPath)
	if err != nil || splitErr != nil || yaml.Unmarshal(actionText, &action) != nil || yaml.Unmarshal(splitText, &split) != nil {
		t.Fatal("the manifests cannot be read:", err, splitErr)
	}
	same := func(ours []string, theirs map[string]struct{}) {
		if got, want := slices.Sorted(slices.Values(ours)), slices.Sorted(maps.Keys(theirs)); !slices.Equal(got, want) {
			t.Errorf("we know %q, and %q are declared", got, want)
		}
	}
	same(actionInputs, action.Inputs)
	same(splitInputs, split.On.Call.Inputs)
	same(splitSecrets, split.On.Call.Secrets)
}

func TestWhichWorkflowsAnswerComments(t *testing.T) {
	on := func(event, step string) string { return "on: " + event + "\njobs: {a: {steps: [{" + step + "}]}}" }
	for text, want := range map[string]bool{
		on("issue_comment", "uses: acme/LoopTick@v1"):                                   true,
		on("issue_comment", "uses: acme/tools/looptick/host@v1"):                        true,
		on("issue_comment", "uses: ./.github/actions/looptick"):                         true,
		on("issue_comment", "uses: 'docker://ghcr.io/acme/looptick:1'"):                 true,
		on("issue_comment", "run: ./looptick action"):                                   true,
		on("issue_comment", "uses: acme/tools/fix@v1, with: {agent: codex, verify: x}"): true,
		on("issue_comment", "uses: acme/looptick-fork@v1, with: {loop: deps}"):          true,
		on("[issue_comment", "uses: acme/looptick@v1"):                                  true,

		on("issue_comment", "uses: acme/looptick-tools/lint@v1"):                       false,
		on("issue_comment", "uses: looptick/labeler@v1"):                               false,
		on("issue_comment", "uses: acme/bot@v1, with: {agent: a, goal: b, colour: c}"): false,
		on("issue_comment", "run: make") + " # unlike looptick":                        false,
		on("[issue_comment", "run: make") + " # unlike looptick":                       false,
		on("push # not issue_comment", "uses: acme/looptick@v1"):                       false,
		on("{issue_comment: {types: deleted}}", "uses: acme/looptick@v1"):              false,
	} {
		if AnswersComments([]byte(text)) != want {
			t.Errorf("it is not %t of\n%s", want, text)
		}
	}
}

// Any file gets an answer, which names that file, and is the same once Windows has saved it.
func FuzzWorkflow(f *testing.F) {
	def, err := spec.Parse("a.yml", []byte("agent: claude\non: {push: {paths: web}, issues: {labels: loop}}"))
	loops := []Loop{{File: "a.yml", Definition: def}}
	written, writeErr := NewWorkflow(Unpublished, Runner{}, loops, "main")
	if err != nil || writeErr != nil {
		f.Fatal(err, writeErr)
	}
	f.Add(written)
	f.Add("on: [push]\nconcurrency: {group: a}\njobs: {a: {uses: a/looptick/.github/workflows/split.yml@v1, with: {agent: claude, verify: [a]}, secrets: inherit}}")
	f.Add("env: &e {A: b}\non: {push: {branches: ['v[0-9]+', '!a?']}}\njobs: {a: {permissions: write-all, steps: [{run: looptick action, env: *e, with: {attempts: 2}}]}}")
	read := func(text string) []Gap {
		workflows := Workflows(fstest.MapFS{WorkflowFile: {Data: []byte(text)}})
		_, unserved := Served(workflows, spec.Catalog{}, loops)
		return append(Gaps(workflows, loops, "main"), unserved...)
	}
	f.Fuzz(func(t *testing.T, text string) {
		gaps := read(text)
		if slices.ContainsFunc(gaps, func(g Gap) bool { return g.Text == "" || g.File != WorkflowFile && g.File != "a.yml" }) {
			t.Errorf("a gap has no text, or no file: %+v", gaps)
		}
		if AnswersComments([]byte(text)) && !RunsLooptick([]byte(text)) {
			t.Error("it answers comments without running looptick")
		}
		if utf8.ValidString(text) && !strings.ContainsAny(text, "\r\ufeff") {
			if saved := read("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")); !slices.Equal(saved, gaps) {
				t.Errorf("%+v became %+v", gaps, saved)
			}
		}
	})
}

// The last filter that matches decides, and the filter that we write for a pattern takes the pattern's own text.
func FuzzFilters(f *testing.F) {
	f.Add("release/**", "release/1/2")
	f.Add("v[0-9]+.?", "c++/{a,b}")
	f.Fuzz(func(t *testing.T, filter, name string) {
		if !utf8.ValidString(name) || strings.Contains(name, "\n") {
			t.Skip("git has no such branch")
		}
		if workflow.Matches([]string{filter, "!**"}, name) || !workflow.Matches([]string{filter, "**"}, name) {
			t.Error("an earlier filter decided")
		}
		if !strings.HasPrefix(filter, "!") && workflow.Matches([]string{filter}, name) == workflow.Matches([]string{"**", "!" + filter}, name) {
			t.Error("a filter and its negation agree")
		}
		if !workflow.Matches([]string{widened(name)}, name) {
			t.Errorf("%q does not take it", widened(name))
		}
	})
}
