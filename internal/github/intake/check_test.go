package intake

import (
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/engine/command"
)

func TestCheckIsACommandOnlyAloneAndWhereNoLoopHasTheName(t *testing.T) {
	for _, tt := range []struct {
		text, loop string
		want       Command
	}{
		{"check", "deps", Command{Verb: command.Check}},
		{"Check.\nThanks", "deps", Command{Verb: command.Check}},
		{"check the parser", "deps", Command{Text: "check the parser"}},
		{"check deps", "deps", Command{Text: "check deps"}},
		{"deps check", "deps", Command{Name: "deps", Text: "check"}},
		{"-- check", "deps", Command{Text: "check"}},
		{"check", "check", Command{Name: "check"}},
	} {
		if got, err := Parse(tt.text, []string{tt.loop}); got != tt.want || err != nil {
			t.Errorf("Parse(%q) with the loop %s = %+v, %v; want %+v", tt.text, tt.loop, got, err, tt.want)
		}
	}
}

func TestACheckRefusesPullRequestTarget(t *testing.T) {
	got, err := new(Handler).HandleCheck(t.Context(), "pull_request_target", []byte(`{"action": "opened", "pull_request": {"number": 1}}`))
	if got.Check != nil || err == nil || !strings.Contains(err.Error(), "use pull_request") {
		t.Errorf("got %+v, %v; want a refusal that names the fix", got, err)
	}
}
