package released_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/agent/prompt"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// TestPrompts prints what agents are told, under the event at which they are asked.
// What a prompt takes from outside the log, such as a file or a diff, is made up.
func TestPrompts(t *testing.T) {
	compareEach(t, ".prompts", func(t *testing.T, file string) string {
		var b strings.Builder
		sections := map[string]string{}
		tell := func(m moment, who string, prompt func() (string, error)) {
			text, err := prompt()
			must(t, err)
			fmt.Fprintf(&b, "======== %d %s: %s\n%s\n", m.event.Seq, loop.TypeOf(m.event.Payload), who, abridge(text, sections))
		}
		moments := replay(t, file)
		for i, m := range moments {
			switch p := m.event.Payload.(type) {
			case loop.Claimed:
				if p.Work != loop.Verify {
					tell(m, string(p.Work), brief(t, file, m).Prompt)
				}
			case loop.Verified:
				for _, c := range hearings(moments[i-1].state, p.Verdict) {
					tell(m, "judge", c.Prompt)
				}
			}
		}
		return b.String()
	})
}

// abridge leaves out the body of a section that is as it last was.
func abridge(prompt string, last map[string]string) string {
	sections := strings.Split(prompt, "\n# ")
	for i, section := range sections[1:] {
		heading, body, _ := strings.Cut(section, "\n")
		if was, seen := last[heading]; seen && was == body {
			sections[i+1] = heading + " [as before]"
		}
		last[heading] = body
	}
	return strings.Join(sections, "\n# ")
}

// brief gathers what a tick does for the work under the lease.
func brief(t *testing.T, file string, m moment) prompt.Brief {
	s := m.state
	b := prompt.Brief{State: s.ForAgent(), History: "/box/history.md"}
	for i, path := range s.Def.Context {
		// Every other file stands for one that is too large to quote.
		b.Context = append(b.Context, agent.Document{Path: path, Text: []string{"The file's text.\n", ""}[i%2]})
	}
	if s.Lease.Work == loop.Attempt && s.Executor().Role.File() != "" {
		b.Role = "The team's own role.\n"
	}
	if s.Lease.Work == loop.Learn && s.Run > 1 {
		b.Proposed = []string{"An earlier run's lesson."}
	}
	for _, c := range s.Children.List {
		moments := replay(t, fmt.Sprintf("%s+%d.jsonl", strings.TrimSuffix(file, ".jsonl"), c.Number))
		moments = slices.DeleteFunc(moments, func(child moment) bool { return child.event.At.After(m.event.At) })
		b.ChildStates = append(b.ChildStates, moments[len(moments)-1].state.ForAgent())
	}
	return b
}

// hearings returns the cases that were put to judges on the way to a verdict.
func hearings(s loop.State, v verdict.Verdict) (cases []agent.Case) {
	if s.Baseline == nil || s.Unchanged() {
		return nil
	}
	// Judges are asked in turn, and before any person.
	later := slices.Concat(s.Def.Checks(spec.KindJudge), s.Def.Checks(spec.KindManual))
	for i, check := range s.Def.Checks(spec.KindJudge) {
		r := v.Result(check.Name)
		if r.Status != verdict.Passed && r.Status != verdict.Failed || len(check.Images) > 0 && len(r.Pictures) == 0 {
			continue
		}
		c := agent.Case{Def: s.Def, Issue: prompt.IssueOf(s.Origin), Check: check, Diff: "-old\n+new\n", Paths: s.Open().Changes.Paths}
		c.Results = slices.DeleteFunc(slices.Clone(v.Results), func(r verdict.Result) bool {
			return r.Status == verdict.Skipped || slices.ContainsFunc(later[i:], func(c spec.Check) bool { return c.Name == r.Name })
		})
		for _, p := range r.Pictures {
			c.Pictures = append(c.Pictures, "/box/artifacts/"+p.Name)
		}
		cases = append(cases, c)
	}
	return cases
}
