package advise

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

func TestProspect(t *testing.T) {
	now := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	runs := func(change func(*loop.State), goals ...string) (all []loop.State) {
		for i, goal := range goals {
			def := spec.Blank()
			def.Goal, def.Agent, def.Verify, def.Hide = goal, spec.Agent{Use: spec.Claude}, []spec.Check{{Run: "make lint"}}, spec.Globs{"held/**"}
			s := loop.State{Header: loop.Header{ID: loop.ForPR(i + 1), Run: 1, Def: def.Resolved(), Origin: loop.Origin{PR: i + 1, Typed: true}, Began: now.Add(-time.Duration(i) * time.Hour)}}
			s.Baseline = &verdict.Verdict{Results: []verdict.Result{{Name: "make lint", Status: verdict.Failed}}}
			if all = append(all, s); change != nil {
				change(&all[i])
			}
		}
		return all
	}
	failures := func(file, event, branch string, commits ...string) (all []ghapi.FailedRun) {
		for _, commit := range commits {
			all = append(all, ghapi.FailedRun{Workflow: ".github/workflows/" + file, Event: event, Branch: branch, Commit: commit, Began: now})
		}
		return all
	}
	files := fstest.MapFS{
		".github/workflows/ci.yml":   {Data: []byte("on: push\njobs: {a: {steps: [{run: make test}]}}")},
		".github/workflows/loop.yml": {Data: []byte("on: push\njobs: {a: {steps: [{uses: acme/looptick@v1}]}}")},
	}
	same := []string{"Regenerate the API client", "regenerate API clients again!", "Please regenerate our API client for v2"}
	various := []string{"Add a cart", "Drop the cache", "Speed up search"}
	for name, tt := range map[string]struct {
		History
		defined spec.Definition
		want    string
	}{
		"one goal":            {History: History{Runs: runs(nil, same...)}, want: "regenerate-api-client×3"},
		"only twice":          {History: History{Runs: runs(nil, same[:2]...)}},
		"retries":             {History: History{Runs: runs(func(s *loop.State) { s.Origin.PR = 1 }, same...)}},
		"long ago":            {History: History{Runs: runs(func(s *loop.State) { s.Began = now.AddDate(-1, 0, 0) }, same...)}},
		"a defined goal":      {History: History{Runs: runs(nil, same...)}, defined: spec.Definition{Goal: "Regenerate the API client."}},
		"one red check":       {History: History{Runs: runs(nil, various...)}, want: "fix-make-lint×3"},
		"a defined check":     {History: History{Runs: runs(nil, various...)}, defined: spec.Definition{Verify: []spec.Check{{Run: "make lint"}}}},
		"a workflow":          {History: History{Failures: failures("ci.yml", "push", "main", "a", "b", "b", "c")}, want: "fix-ci×3"},
		"night after night":   {History: History{Failures: failures("ci.yml", "schedule", "main", "a", "a", "a")}, want: "fix-ci×3"},
		"a defined workflow":  {History: History{Failures: failures("ci.yml", "push", "main", "a", "b", "c")}, defined: spec.Definition{Verify: []spec.Check{{CI: "ci.yml"}}}},
		"a loop's own tries":  {History: History{Failures: failures("ci.yml", "workflow_dispatch", "looptick-ci/deps", "a", "b", "c")}},
		"looptick's workflow": {History: History{Failures: failures("loop.yml", "push", "main", "a", "b", "c")}},
		"a deleted workflow":  {History: History{Failures: failures("old.yml", "push", "main", "a", "b", "c")}},
	} {
		t.Run(name, func(t *testing.T) {
			tt.Now, tt.Files = now, files
			var got []string
			for _, c := range (Adviser{}).Prospect(tt.History, Repository{Loops: map[string]spec.Definition{"defined": tt.defined}}).Chores {
				got = append(got, fmt.Sprintf("%s×%d", c.Name, len(c.Evidence)))
				def, err := spec.Parse(c.Name, []byte(c.Config))
				if err != nil || def.Missing() != nil || len(tt.Runs) > 0 && len(def.Hide) == 0 {
					t.Errorf("%v in:\n%s", err, c.Config)
				}
				if again := (Adviser{}).Prospect(tt.History, Repository{Loops: map[string]spec.Definition{c.Name: def}}); len(again.Chores) > 0 {
					t.Errorf("its own proposal does not cover it: %+v", again.Chores)
				}
			}
			if strings.Join(got, " ") != tt.want {
				t.Errorf("got %v, want %s", got, tt.want)
			}
		})
	}
}
