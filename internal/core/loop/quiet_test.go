package loop

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

func TestNothingOfAQuietCheckIsLeftForTheAgent(t *testing.T) {
	telling := func(name string) verdict.Result {
		return verdict.Result{Name: name, Status: verdict.Failed, Cause: "riddle", Output: "riddle", Log: "riddle", Tests: &verdict.Tests{Broke: []string{"riddle"}}}
	}
	v := verdict.Verdict{Results: []verdict.Result{telling("held"), telling("its old name"), {Name: "open", Output: "plain words"}}}.
		Doubted(verdict.Doubt{Kind: verdict.Unread, Paths: []string{"riddle.py"}, Text: "`held` read these files."})
	var s State
	s.Def.Verify = []spec.Check{{Name: "held", Quiet: true}, {Name: "open"}}
	s.Baseline, s.Trials, s.Partial = &v, []Trial{{Verdict: &v}}, &Suspended{Verdict: v}
	text := func(s State) string {
		data, err := json.Marshal(s.Progress)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	before := text(s)
	if shown := text(s.ForAgent()); strings.Contains(shown, "riddle") || strings.Count(shown, "plain words") != 3 {
		t.Errorf("the agent sees %s", shown)
	}
	if text(s) != before {
		t.Error("the run's own state has changed")
	}
}
