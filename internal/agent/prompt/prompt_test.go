package prompt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/secret"
)

const longRun = `
goal: Go on.
agent: claude
verify: [one, two, three, four, five, six]
limits: {attempts: 501, stall: 501, cost: 100000}
stages: [assess, analyze, plan, execute, reflect]
condense: {every: 50}
escalate: {council: [claude, claude, claude, claude, claude]}
learn: true
`

// noise is text that no rule can shorten by its repeats.
func noise(seed, size int) string {
	var b strings.Builder
	for i := 0; b.Len() < size; i++ {
		fmt.Fprintf(&b, "error %d: ``` `%x` is wrong\n", seed, i*7919*(seed+1))
	}
	return b.String()
}

// Every agent and check says as much as the log takes, and no two attempts are alike.
func TestPromptIsBoundedOver500Attempts(t *testing.T) {
	def, err := spec.Parse("long.yml", []byte(longRun))
	if err != nil {
		t.Fatal(err)
	}
	def.Lessons = noise(0, 4<<10)
	d := loop.NewDraft(loop.Empty("long"), time.Now(), "n")
	d.Add(loop.Started{Run: 1, Definition: def.Resolved(), Base: verdict.Commit{SHA: "base", Tree: "base"}})
	judged := func(n int) (v verdict.Verdict) {
		for _, c := range d.Def.Verify {
			v.Results = append(v.Results, verdict.Result{Name: c.Name, Status: verdict.Failed, Cause: "exit 1", Output: noise(n, 16<<10)})
		}
		for i := range 20 * (n % 2) {
			v.Breaches = append(v.Breaches, verdict.Breach{Path: fmt.Sprintf("%0200d", i), Rule: "is protected"})
		}
		return v
	}
	largest, last := 0, ""
	for step, works := d.Next(d.Now).(loop.Do); works && d.Err() == nil; step, works = d.Next(d.Now).(loop.Do) {
		d.Add(d.Claim(step.Work, loop.Holder{}, d.Now))
		n := d.Attempts + 1
		if sampled := n < 6 || n%50 < 2; sampled && step.Work != loop.Verify {
			prompt, err := Brief{State: d.ForAgent()}.Prompt()
			if largest = max(largest, len(prompt)); err != nil {
				t.Fatal(err)
			} else if step.Work == loop.Attempt {
				last = prompt
			}
		}
		switch step.Work {
		case loop.Verify:
			d.Add(d.Assess(judged(0), d.Now))
		case loop.Attempt:
			id, path := fmt.Sprint(n), fmt.Sprintf("%0200d", n)
			changes := verdict.Changes{Files: 30, Paths: slices.Repeat([]string{path}, 20)}
			d.Add(loop.Executed{Attempt: n, Commit: verdict.Commit{SHA: id, Tree: id}, Changes: changes, Summary: noise(n, agent.MaxText)})
			d.Add(d.Assess(judged(n), d.Now))
		default:
			note := ReadNote(d.State, noise(n, 10<<10), secret.Set{})
			note.Work = step.Work
			d.Add(note)
		}
		d.Add(loop.Settled{})
		if end, ends := d.Next(d.Now).(loop.End); ends {
			d.Add(end.Ended)
		}
	}
	t.Logf("the largest prompt has %d bytes", largest)
	if d.Err() != nil || d.Attempts != 501 || len(d.Council()) != 6 || largest >= 32_000 {
		t.Errorf("%d attempts, %d notes of the council, and a prompt of %d bytes: %v", d.Attempts, len(d.Council()), largest, d.Err())
	}
	for _, want := range []string{"Attempt 500 changed", "Discarded, so do not try", "- attempt 497: ", "account of the first 500", "`plan`", "# Budget"} {
		if !strings.Contains(last, want) {
			t.Errorf("the last attempt's prompt lacks %q:\n%s", want, last)
		}
	}
}

func TestEachRoleHasItsWords(t *testing.T) {
	for role, want := range map[spec.Role]string{
		spec.Designer: "LOOPTICK_ARTIFACTS", spec.Explorer: "docs/research/why.md", spec.Librarian: "You are the librarian", spec.Fixer: "attempt 1 of 3.\n\n# Goal",
	} {
		s := loop.State{Header: loop.Header{ID: "why", Def: spec.Blank()}}
		s.Def.Agent.Role = role
		if prompt, err := (Brief{State: s}).Prompt(); err != nil || !strings.Contains(prompt, want) {
			t.Errorf("the %s's prompt lacks %q: %v\n%s", role, want, err, prompt)
		}
	}
}
