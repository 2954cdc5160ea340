package advise

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/secret"
)

// A script is a model that gives its answers in turn, and then fails.
type script struct {
	answers []string
	prompts []string
}

func (s *script) Ask(_ context.Context, prompt string) (string, verdict.Spend, error) {
	if s.prompts = append(s.prompts, prompt); len(s.prompts) > len(s.answers) {
		return "", verdict.Spend{Unknown: 1}, errors.New("the key was rejected")
	}
	return s.answers[len(s.prompts)-1], verdict.Spend{Reported: 0.25}, nil
}

func scripted(answers ...string) (Adviser, *script) {
	model := &script{answers: answers}
	return Adviser{Model: model, Secrets: secret.Set{}.With("KEY", "made-up-key-1234")}, model
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func asJSON[T any](v T) string {
	data, _ := json.Marshal(v)
	return string(data)
}

const forecast = `{"plan": {"steps": ["Ask @ann about \u006dade-up-key-1234 <img src=x>"], "completion_criteria": [{"criterion": "Green", "check": "make test"}],
"cost_estimate": {"attempts": 2, "usd": 3}}, "confidence": 0.7, "blind_spots": ["Fixes #1"]}`

func TestDiagnose(t *testing.T) {
	const worthy = "Make the failing tests pass"
	for name, tt := range map[string]struct {
		task    string
		answers []string
		calls   int
		want    []string
	}{
		"below the threshold": {"Fix a typo", nil, 0, []string{`"should_loop":false`, `"cost_usd":0`, `!"plan"`}},
		"in a fence":          {worthy, []string{"Here:\n```json\n" + forecast + "\n```"}, 1, []string{`"confidence":0.7`, `"cost_usd":0.25`, "!made-up-key"}},
		"malformed once":      {worthy, []string{"Sure!", forecast}, 2, []string{`"check":"make test"`, `"cost_usd":0.5`, `!"notes"`}},
		"malformed twice": {worthy, []string{strings.Replace(forecast, "make test", "", 1), strings.Replace(forecast, "0.7", "70", 1), forecast}, 2,
			[]string{`"should_loop":true`, "malformed twice", `!"plan"`}},
		"a fault": {worthy, nil, 1, []string{"the key was rejected", `"cost_usd":null`, `"cost_known":false`}},
	} {
		t.Run(name, func(t *testing.T) {
			a, model := scripted(tt.answers...)
			d, err := a.Diagnose(t.Context(), tt.task)
			if err != nil || len(model.prompts) != tt.calls {
				t.Fatalf("%d calls, %v", len(model.prompts), err)
			}
			contains(t, asJSON(d), tt.want...)
			contains(t, d.Sheet().Markdown(), "!@ann", "!<img", "!#1", "!$0.00")
		})
	}
}

var goProject = Repository{Project: scaffold.Project{Setup: []string{"make deps"}, Verify: []string{"make test"}}}

func TestSuggestByRule(t *testing.T) {
	for _, tt := range []struct {
		task, template string
		want           []string
	}{
		{"Make the billing tests pass", "verify-and-fix", []string{"- make test", "- make deps", "!when-green", "!go test"}},
		{"Handle an empty cart", "verify-and-fix", []string{"when-green: work"}},
		{"Update the dependencies every Friday", "dependency-update", []string{"17 3 * * 5"}},
		{"Update our deps", "dependency-update", []string{"!schedule"}},
		{"Triage new issues daily", "triage", []string{"17 3 * * *", "TRIAGE_TOKEN", "!make test"}},
		{"Make the parser faster", "optimise-metric", []string{"metric: {goal: min"}},
		{"Fix the layout at 375px", "judge-picture", []string{"images"}},
		{"Audit the parser", "code-audit-bugfix", nil},
		{"Refactor: it's \"big\" # and\nslow", "refactor-with-tests", nil},
		{"Implement CSV export", "plan-execute", []string{"!issues"}},
	} {
		for _, agent := range []spec.Agent{{}, {Use: spec.Codex}, {Run: "./fix.sh"}} {
			for _, repo := range []Repository{goProject, {}} {
				repo.Usual.Agent = agent
				s, err := Adviser{}.Suggest(t.Context(), tt.task, repo, Pins{})
				def, parseErr := spec.Parse("", []byte(s.Config))
				if err = errors.Join(err, parseErr, def.Contradiction()); err != nil || def.Missing() != nil || def.Goal != tt.task || s.Template != tt.template {
					t.Fatalf("%q for %v: %v, from %s:\n%s", tt.task, agent, err, s.Template, s.Config)
				}
				if agent.String() != "" {
					contains(t, s.Config, "!claude")
				} else if repo.Project.Verify != nil {
					contains(t, s.Config, tt.want...)
				}
			}
		}
	}
}

func TestTriageSaysWhichTokenItNeeds(t *testing.T) {
	s, _ := Adviser{}.Suggest(t.Context(), "Triage the issues", goProject, Pins{})
	contains(t, s.Sheet().String(), "Make TRIAGE_TOKEN a fine-grained token that can write this repository's issues")
}

func TestModelCannotOverstep(t *testing.T) {
	const greedy = "Here it is.\n```yaml\ngoal: Better words\nagent: {run: ./mine}\nenv: [DEPLOY_KEY]\nallow: ['**']\n" +
		"verify: [make lint, {judge: 'Good?', agent: {run: ./mine2}}]\nlimits: {attempts: 90, cost: 900}\n```\nEnjoy."
	a, _ := scripted(greedy)
	s, _ := a.Suggest(t.Context(), "Fix it", goProject, Pins{})
	contains(t, s.Config, "goal: Better words", "make lint", "{attempts: 10, cost: 25}", "!mine", "!DEPLOY_KEY", "!allow")

	a, _ = scripted(greedy)
	s, _ = a.Suggest(t.Context(), "Fix it", goProject, Pins{Verify: []string{"a: b, 'c' #d"}, Attempts: "12"})
	if def := s.Definition; s.Source != FromModel || !reflect.DeepEqual(def.Verify, []spec.Check{{Run: "a: b, 'c' #d"}}) || def.Limits.Attempts != 12 {
		t.Errorf("the pins lost:\n%s", s.Config)
	}

	s, _ = Adviser{}.Suggest(t.Context(), "Make it faster", goProject, Pins{Verify: []string{"make test"}})
	contains(t, s.Config, "when-green: work", "!metric")

	for _, bad := range []string{"", "I cannot.", "goal: x", "goal: x\nverfy: y", `{goal: "\x6dade-up-key-1234", verify: y}`} {
		a, model := scripted(bad, bad)
		if s, err := a.Suggest(t.Context(), "Fix it", goProject, Pins{}); err != nil || s.Source != FromTemplate || len(model.prompts) != 2 {
			t.Errorf("after %q: %v, %+v", bad, err, s)
		} else {
			contains(t, model.prompts[1], "could not be used", "!made-up-key")
		}
	}
}

func TestRecommendation(t *testing.T) {
	gain, loss, stall := loop.Outcome{Kept: true, Progress: true}, loop.Outcome{Stall: loop.Discarded}, loop.Outcome{Stall: loop.NoChange}
	for _, tt := range []struct {
		standing Situation
		outcomes []loop.Outcome
		want     string
	}{
		{Working, nil, "stagnant continue true"},
		{Working, []loop.Outcome{stall}, "stagnant continue true"},
		{Stuck, []loop.Outcome{stall}, "stagnant revise_plan true"},
		{Working, []loop.Outcome{stall, gain}, "improving continue true"},
		{Working, []loop.Outcome{gain, stall, stall, loss}, "stagnant revise_plan true"},
		{Stuck, []loop.Outcome{gain, loss, loss}, "regressing abort false"},
		{Hindered, []loop.Outcome{stall, stall}, "stagnant continue true"},
		{Passing, []loop.Outcome{gain, loss, loss}, "regressing continue true"},
		{Finished, []loop.Outcome{gain}, "improving abort false"},
	} {
		r := Record{Situation: tt.standing}
		for _, o := range tt.outcomes {
			r.Steps = append(r.Steps, Step{Outcome: o})
		}
		e := Adviser{}.Evaluate(t.Context(), r)
		if got := fmt.Sprint(e.Trend, " ", e.Recommendation, " ", e.ShouldContinue); got != tt.want {
			t.Errorf("%v, %+v: %s, want %s", tt.standing, tt.outcomes, got, tt.want)
		}
	}
}

func TestEvaluatePromptIsBounded(t *testing.T) {
	long := strings.Repeat("word ", 20000)
	a, model := scripted(`{"causal_analysis": "` + long + `", "recommendation": "abort"}`)
	e := a.Evaluate(t.Context(), Record{Goal: long, Steps: slices.Repeat([]Step{{Action: long, Result: long}}, 12)})
	if len(model.prompts[0]) > 40<<10 || len(e.CausalAnalysis) > 2000 || e.Recommendation != RevisePlan {
		t.Errorf("a prompt of %d bytes, an account of %d, and %s", len(model.prompts[0]), len(e.CausalAnalysis), e.Recommendation)
	}
	contains(t, model.prompts[0], "## Attempt 5\n", "## Attempt 12\n", "!## Attempt 4\n")
}
