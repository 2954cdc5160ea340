package scaffold_test

import (
	"reflect"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
)

const everyKey = `goal: "a: b\n# c\u202e"
criteria: ["No, never", "it's", "yes", "1.0", "- x", "{y}", "\t*z"]
context: ["a, b.md"]
env: [A]
agent: {use: codex, model: "5.1", effort: high, role: fixer, env: B, price: {in: 0.125, out: 10}}
verify:
  - {run: "a, b", name: "no", pass-exit: [0, 3], report: go, tolerate: base, dir: sub, timeout: 90s, every: 2, quiet: true}
  - {run: b, metric: {goal: max, target: 0, min-gain: 0.5, pattern: 'took (\d{1,3})'}}
  - {url: "http://localhost:1/a", serve: "x && y"}
  - {github: "is:issue", at-most: 2}
  - {ci: a.yml}
  - {manual: "Good?"}
when-green: watch
only: ["**/*.{a,b}"]
allow: a
hide: b
limits: {stall: 5, attempt-cost: 0.005, tokens: 2000000, time: 2d, then: stop}
on: {schedule: "1 2 * * *", timezone: Europe/Paris, push: {branches: "v*", paths: go.mod}, issues: {labels: "a, b"},
  ci-failure: {}, pull-requests: {authors: "a[bot]", labels: b}}
keep: true
pull-request: {labels: a, reviewers: [], draft: true}
`

func TestWriteKeepsMeaning(t *testing.T) {
	texts := []string{everyKey}
	for _, template := range scaffold.Templates() {
		texts = append(texts, template.Text())
	}
	for _, text := range texts {
		def, err := spec.Parse("given", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		def.Escalate = spec.Escalate{}
		for _, form := range []spec.Definition{def, def.Resolved()} {
			written := scaffold.Write(form)
			if again, err := spec.Parse("written", []byte(written)); err != nil || !reflect.DeepEqual(again.Resolved(), def.Resolved()) {
				t.Errorf("%v:\n%s\nwas written as\n%s", err, text, written)
			}
		}
	}
}
