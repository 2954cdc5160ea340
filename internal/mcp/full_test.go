//go:build full

package mcp_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/mcp"
	"github.com/looptick/looptick/internal/testing/model"
	"github.com/looptick/looptick/internal/testing/program"
	"github.com/looptick/looptick/internal/testing/tools"
)

// The inspector starts a server for each call.
func TestTheInspectorListsAndCallsTheTools(t *testing.T) {
	d := parallel(t).driver(counts)
	inspect := func(args ...string) []byte {
		t.Helper()
		line := slices.Concat(tools.Inspector(t), []string{program.Path(), "mcp"}, args)
		for _, variable := range d.env {
			line = append(line, "-e", variable)
		}
		cmd := d.command(line[0], line[1:]...)
		var complaints, out bytes.Buffer
		cmd.Stderr = &complaints
		printed, err := cmd.Output()
		if err != nil || json.Compact(&out, printed) != nil || complaints.Len() > 0 {
			t.Fatalf("%v: %v\n%s\n%s", args, err, printed, &complaints)
		}
		return out.Bytes()
	}
	call := func(tool string, args ...string) result {
		t.Helper()
		var r struct{ StructuredContent json.RawMessage }
		d.must(json.Unmarshal(inspect(append([]string{"--method", "tools/call", "--tool-name", "loop." + tool, "--tool-arg"}, args...)...), &r))
		return result{d, string(r.StructuredContent)}
	}

	// With --strict it also reports what in a schema some hosts would refuse.
	var listed struct{ Tools []struct{ Name string } }
	d.must(json.Unmarshal(inspect("--method", "tools/list", "--strict"), &listed))
	if len(listed.Tools) != 16 || slices.ContainsFunc(listed.Tools, func(tool struct{ Name string }) bool { return !slices.Contains(mcp.Tools(), tool.Name) }) {
		t.Fatalf("it lists %v", listed.Tools)
	}
	id := call("start", "config={"+wants42+"}").has(`"state":"running"`).text("loop_id")
	call("recover", "loop_id="+id).has(`"recovered":true`)
	call("run", "config={"+wants42+"}", "host_driver=mine", "max_steps=5").has(`"verified":true`, `"steps":3`)
}

// A person's folder is no checkout, and what is in it stays where it is.
func TestRealProgramsWorkAndJudgeInAPlainFolder(t *testing.T) {
	t.Parallel()
	// In a checkout, Gemini CLI is one that has files moved aside.
	for name, its := range map[string]string{spec.Claude: "claude-opus-5-5", spec.Gemini: "gemini-2.5-pro"} {
		t.Run(name, func(t *testing.T) {
			d := parallel(t)
			d.write("AGENTS.md", "Answers are even.")
			d.write(".gemini/.env", "MINE=1")
			m := model.New(t, model.Bash("cat AGENTS.md .gemini/.env >seen; echo 42 >answer"), model.Say("Wrote it."))
			d.env = slices.Concat(d.env, m.Env(), []string{"PATH=" + tools.Agents(t) + ":/usr/bin:/bin"})
			h := d.serve(nil, "--agent", name, "--model", its)
			h.call("run", `"host_driver": %q, "model": %q, "config": {%s}`, name, its, wants42).has(`"verified":true`, `"steps":1`)
			d.holds(d.read("seen"), "Answers are even.MINE=1")
			if first := m.Requests()[0]; !strings.Contains(first.System+first.Prompt, "Answers are even.") {
				t.Error("the agent was not given AGENTS.md")
			}
			if beside, _ := os.ReadDir(filepath.Dir(d.dir)); len(beside) != 3 {
				t.Errorf("the person's HOME now has %v", beside)
			}
			m.Add(model.Say(`{"passed": true, "reason": "It is even."}`))
			id := h.start(judged)
			h.observe(id, ``)
			h.settled(id).has(`"verifier_passed":true`, "It is even.")
		})
	}
}
