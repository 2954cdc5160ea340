package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// An Agent is a program that looptick knows by name (Use), or a command (Run).
type Agent struct {
	Use    string   `json:"use,omitempty"`
	Run    string   `json:"run,omitempty"`
	Model  string   `json:"model,omitempty"`
	Turns  int      `json:"turns,omitempty"`
	Effort string   `json:"effort,omitempty"`
	Price  Price    `json:"price,omitzero"`
	Env    []string `json:"env,omitempty"`
	Role   Role     `json:"role,omitempty"`
}

var (
	agentNames = AgentNames()
	efforts    = []string{"low", "medium", "high", "xhigh", "max"}
)

// Named reports whether the agent is a known program rather than a command.
func (a Agent) Named() bool { return a.Use != "" }

// Given reports whether there is an agent at all.
func (a Agent) Given() bool { return a.String() != "" }

// Or returns a if it is given, and else other.
func (a Agent) Or(other Agent) Agent {
	if a.Given() {
		return a
	}
	return other
}

// String returns the agent's name or command.
func (a Agent) String() string { return cmp.Or(a.Use, a.Run) }

// defaultTurns bounds a named agent whose definition does not.
const defaultTurns = 100

func (a Agent) resolved() Agent {
	if a.program().Turns {
		a.Turns = cmp.Or(a.Turns, defaultTurns)
	}
	return a
}

func (d *decoder) agent(n *node) Agent {
	if n.kind == sequence && len(n.items) == 1 {
		n = n.list()[0]
	}
	if n.kind != mapping {
		return Agent{Use: d.agentName(n)}
	}
	var a Agent
	known := d.object(n, "agent", []key{
		{"use", func(n *node) { a.Use = d.agentName(n) }},
		{"run", func(n *node) { a.Run = d.command(n) }},
		{"model", func(n *node) { a.Model = d.text(n) }},
		{"turns", func(n *node) { a.Turns = d.count(n) }},
		{"effort", func(n *node) { a.Effort = oneOf(d, n, efforts...) }},
		{"role", func(n *node) { a.Role = d.role(n) }},
		{"price", func(n *node) { a.Price = d.price(n) }},
		{"env", func(n *node) { a.Env = each(n, d.variable) }},
	})
	switch {
	case !known:
	case n.has("use") == n.has("run"):
		d.fail(n, "agent needs either `use: NAME` or `run: COMMAND`, and not both")
	case n.has("run") && (n.has("model") || n.has("turns") || n.has("effort")):
		d.fail(n, "model, turns and effort belong to a named agent; put them in the run command itself")
	case n.has("run") && n.has("price"):
		d.fail(n, "price belongs to a named agent; a command reports cost_usd in LOOPTICK_RESULT")
	}
	return a
}

func (d *decoder) agentName(n *node) string {
	want := strings.Join(agentNames, " or ") + "; for a command of your own, use `agent: {run: COMMAND}` or agent-run"
	return parsed(d, n, want, func(s string) (string, bool) {
		s = strings.ToLower(s)
		return s, slices.Contains(agentNames, s)
	})
}

func agentSchema() *jsonschema.Schema {
	long := objectOf(
		property{"use", "The name of a known agent program.", wordOf(agentNames...)},
		property{"run", "A command to use as the agent. It gets the prompt on standard input.", anyText()},
		property{"model", "The model, as the program names it.", anyText()},
		property{"turns", "The most turns in an attempt.", withDefault(aCount(), defaultTurns)},
		property{"effort", "How hard the model thinks.", wordOf(efforts...)},
		property{"role", "What kind of work it does: a built-in role, or the path of a Markdown file.", roleSchema()},
		property{"price", "Dollars per million tokens, for those whose cost the program does not report.", priceSchema()},
		property{"env", "Names of variables for this agent alone.", listOf(aVariable)},
	)
	long.OneOf = []*jsonschema.Schema{{Required: []string{"use"}}, {Required: []string{"run"}}}
	return anyOf(wordOf(agentNames...), long)
}
