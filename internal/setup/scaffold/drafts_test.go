package scaffold

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestUnheardApprovals(t *testing.T) {
	const (
		jobs = "\njobs: {tick: {steps: [{uses: acme/looptick@v1, with: {INPUTS}}]}}\n"
		old  = "on:\n  " + dispatchTrigger + "\n  " + commentTrigger + "\n  "
	)
	written, err := NewWorkflow(Unpublished, Runner{}, nil, "main")
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct{ file, inputs, add string }{
		"init's":        {written, "", ""},
		"an older one":  {old + jobs, "", "`" + readyTrigger + "` and `" + reviewTrigger + "`"},
		"default types": {old + "pull_request:\n  pull_request_review:" + jobs, "", "`" + readyTrigger + "`"},
		"its own loop":  {old + jobs, "goal: Fix it", ""},
		"the App's":     {"on:\n  " + dispatchTrigger + jobs, "", ""},
	} {
		file := strings.Replace(test.file, "INPUTS", test.inputs, 1)
		workflows := Workflows(fstest.MapFS{WorkflowFile: {Data: []byte(file)}})
		if _, add, _ := strings.Cut(UnheardApprovals(workflows), "add "); add != test.add || len(workflows) != 1 || workflows[0].broken != nil {
			t.Errorf("%s: it is told to add %q, want %q; read as %+v", name, add, test.add, workflows)
		}
	}
}
