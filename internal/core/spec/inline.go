package spec

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// Inline is the part of a definition that flags or step inputs give, as typed.
// An empty field gives nothing.
type Inline struct {
	Goal     string
	Verify   []string
	Setup    string
	Env      []string
	Agent    string
	AgentRun string
	Attempts string
	Reviewer string
}

// Words splits a list as people type one into an input: by lines, commas or
// spaces, with or without YAML's brackets and dashes.
func Words(input string) []string {
	all := strings.FieldsFunc(input, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",[]", r) })
	return slices.DeleteFunc(all, func(word string) bool { return word == "-" })
}

// Empty reports whether in gives nothing.
func (in Inline) Empty() bool {
	return in.Goal+in.Setup+in.Agent+in.AgentRun+in.Attempts+in.Reviewer+strings.Join(in.Verify, "")+strings.Join(in.Env, "") == ""
}

// Over returns def with the keys that in gives replaced.
func (in Inline) Over(def Definition) (Definition, error) {
	var d decoder
	given := func(key, text string, read func(*node)) {
		if strings.TrimSpace(text) != "" {
			read(&node{kind: scalar, key: key, text: strings.ReplaceAll(text, "\r\n", "\n")})
		}
	}
	given("goal", in.Goal, func(n *node) { def.Goal = d.prose(n) })
	given("setup", in.Setup, func(n *node) { def.Setup = []string{d.command(n)} })
	given("agent", in.Agent, func(n *node) {
		if name := d.agentName(n); name != def.Agent.Use {
			def.Agent = Agent{Use: name, Role: def.Agent.Role}
		}
		def = def.withOneExecutor()
	})
	given("agent-run", in.AgentRun, func(n *node) {
		def.Agent = Agent{Run: d.command(n), Role: def.Agent.Role}
		def = def.withOneExecutor()
	})
	given("reviewer", in.Reviewer, func(n *node) { def.Reviewer = d.reviewer(n) })
	given("attempts", in.Attempts, func(n *node) { def.Limits.Attempts = d.count(n) })

	var checks []Check
	for _, command := range in.Verify {
		given("verify", command, func(n *node) { checks = append(checks, d.check(n)) })
	}
	if checks != nil {
		def.Verify = checks
	}
	var names []string
	for _, name := range in.Env {
		given("env", name, func(n *node) { names = append(names, d.variable(n)) })
	}
	if names != nil {
		def.Env = names
	}

	var errs []error
	if in.Agent != "" && in.AgentRun != "" {
		errs = append(errs, errors.New("agent and agent-run are both given; keep one"))
	}
	for _, p := range d.problems {
		errs = append(errs, p)
	}
	return def, errors.Join(errs...)
}

// WithGoal returns d with a goal that a person typed. The checks were not
// written for that goal, so by default passing them does not end the run.
func (d Definition) WithGoal(goal string) Definition {
	d.Goal = goal
	if d.WhenGreen == "" {
		d.WhenGreen = GreenWork
	}
	return d
}

// IssueGoal is the goal of a loop on an issue that has no other. The issue's own
// words are never the goal, as anyone may have written them.
const IssueGoal = "Resolve the issue that this loop was started on."
