package scaffold_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
)

func TestKeepingGaps(t *testing.T) {
	const (
		released = "permissions: {contents: write, pull-requests: write, issues: write, statuses: write, actions: write}\n" +
			"jobs: {a: {steps: [{uses: me/looptick@v1}]}}\non:\n  issue_comment:\n  workflow_dispatch: {inputs: {loop: {}}}\n  schedule: [{cron: '17 */6 * * *'}]\n"
		onChanges = `workflow_run: {workflows: ["C**", ".github/workflows/lint.yml"]`
	)
	files := fstest.MapFS{
		".github/workflows/ci.yml":      {Data: []byte("name: C++ CI\non: [pull_request]")},
		".github/workflows/lint.yml":    {Data: []byte("on: push")},
		".github/workflows/nightly.yml": {Data: []byte("name: Nightly\non: {schedule: [{cron: '0 0 * * *'}]}")},
		".github/workflows/part.yml":    {Data: []byte("on: workflow_call")},
	}
	read := func(text string) []scaffold.Workflow {
		files[scaffold.WorkflowFile] = &fstest.MapFile{Data: []byte(text)}
		return scaffold.Workflows(files)
	}
	for _, c := range []struct {
		workflow, keys string
		want           []string
	}{
		{released, "", nil},
		{released, "keep: true", []string{onChanges, "checks: read"}},
		{released + "  pull_request:", "on: {pull-requests: {labels: loop}}", []string{"[opened, reopened, labeled, ready_for_review, closed]}` and `push: ", "checks: read"}},
		{strings.Replace(released, "a: {", `a: {if: "!github.event.pull_request || startsWith(x)", `, 1), "on: {pull-requests: {authors: a}}", []string{onChanges, "are skipped", "checks: read"}},
		{released + "  workflow_run: {workflows: ['C**']}", "on: {ci-failure: {workflows: [ci.yml]}}", []string{"checks: read"}},
		{released + "  workflow_run: {workflows: ['C**']}", "on: {ci-failure: {}}", []string{`lint.yml", "Nightly"]`, "checks: read"}},
		{strings.Replace(released, "{steps: [{uses: me/looptick@v1}]}", "{uses: me/looptick/.github/workflows/split.yml@v1}", 1), "on: {ci-failure: {workflows: nightly}}", []string{`"Nightly"]`}},
		{released + "  workflow_run: {workflows: ['**']}", "on: {ci-failure: {workflows: Nihgtly}}", []string{`lists "Nihgtly"`, "checks: read"}},
	} {
		def, err := spec.Parse("a.yml", []byte("agent: claude\nverify: make\n"+c.keys))
		if err != nil {
			t.Fatal(err)
		}
		loops := []scaffold.Loop{{File: "a.yml", Definition: def}}
		if got := scaffold.Gaps(read(c.workflow), loops, "main"); !slices.EqualFunc(got, c.want, func(g scaffold.Gap, want string) bool { return strings.Contains(g.Text, want) }) {
			t.Errorf("for %s, got %+v, want %q", c.keys, got, c.want)
		}
		text, err := scaffold.NewWorkflow(scaffold.Action{Repository: "me/looptick", Ref: "v1"}, scaffold.Runner{}, loops, "main", scaffold.OtherWorkflows(files)...)
		got := slices.DeleteFunc(scaffold.Gaps(read(text), loops, "main"), func(g scaffold.Gap) bool { return strings.Contains(g.Text, "Nihgtly") })
		if note := scaffold.UnheardKeeping(read(text)); len(got) > 0 || note != "" || err != nil {
			t.Errorf("for %s, a new workflow has %+v, %q, %v", c.keys, got, note, err)
		}
	}
	if note := scaffold.UnheardKeeping(read(released + "  pull_request_review_comment:\n  workflow_run: {workflows: [Old]}")); !strings.Contains(note, onChanges) {
		t.Errorf("after CI is renamed, the workflow is told %q", note)
	}
}
