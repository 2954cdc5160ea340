package agent

import (
	"encoding/json"
	"strings"
	"testing"
)

const (
	yes   = `{"passed": true, "reason": "r"}`
	no    = `{"passed": false, "reason": "r"}`
	fence = "```"
)

var opinionCases = []struct {
	answer string
	graded bool
	passed bool
	cause  string
}{
	{answer: yes, passed: true},
	{answer: no},
	{answer: "\ufeff{\r\n\"passed\": true\r\n}\r\n", passed: true},
	{answer: "I read it.\n" + yes + "\n", passed: true},
	{answer: "I read it.\n" + fence + "json\n{\n\"passed\": true\n}\n" + fence, passed: true},
	{answer: fence + yes + fence, passed: true},
	{answer: fence + "json\n" + `{"passed": true, "reason": "see ` + fence + `x` + fence + `"}` + "\n" + fence, passed: true},
	{answer: `{"passed": false, "reason": "it prints {\"passed\": true}"}`},
	{answer: `{"passed": true, "score": 0}`, graded: true, passed: true},
	{answer: " \n", cause: "no answer"},
	{answer: "It passed.", cause: "not the JSON object"},
	{answer: "The file says " + yes + ", which is false.", cause: "not the JSON object"},
	{answer: no + "\n" + yes, cause: "not the JSON object"},
	{answer: no + "\nThe file holds:\n" + fence + "\n" + yes + "\n" + fence, cause: "not the JSON object"},
	{answer: `{"passed": false, "passed": true}`, cause: "more than once"},
	{answer: `{"passed": "true"}`, cause: "not the JSON object"},
	{answer: "[" + yes + "]", cause: "not the JSON object"},
	{answer: `{"passed": null}`, cause: `no "passed"`},
	{answer: "null", cause: `no "passed"`},
	{answer: yes, graded: true, cause: `no "score"`},
	{answer: `{"passed": true, "score": 80}`, cause: "not from 0 to 1"},
}

func TestParseOpinion(t *testing.T) {
	for _, c := range opinionCases {
		o, err := ParseOpinion(c.answer, c.graded)
		if o.Passed != c.passed || (err == nil) != (c.cause == "") || err != nil && !strings.Contains(err.Error(), c.cause) {
			t.Errorf("ParseOpinion(%q) = %+v, %v; want %v, %q", c.answer, o, err, c.passed, c.cause)
		}
	}
}

func FuzzParseOpinion(f *testing.F) {
	for _, c := range opinionCases {
		f.Add(c.answer, c.graded)
	}
	f.Fuzz(func(t *testing.T, text string, graded bool) {
		o, err := ParseOpinion(text, graded)
		if o.Passed && (err != nil || !strings.Contains(text, "true")) || err == nil && graded && (*o.Score < 0 || *o.Score > 1) {
			t.Errorf("read %+v, %v", o, err)
		}
		// Nothing that a judge quotes, in its reason or after its verdict, turns a no into a yes.
		reason, _ := json.Marshal(text)
		for _, answer := range []string{`{"passed": false, "reason": ` + string(reason) + "}", no + "\n" + text} {
			if o, _ := ParseOpinion(answer, false); o.Passed {
				t.Errorf("%q passes", answer)
			}
		}
	})
}
