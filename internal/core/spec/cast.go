package spec

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// maxCouncil keeps each member's share of the council's budget large enough to be useful.
const maxCouncil = 5

// Executors returns the agents that may make attempts, in their order.
func (d Definition) Executors() []Agent { return append([]Agent{d.Agent}, d.Next...) }

// Agents returns every agent that a run may call, each once.
func (d Definition) Agents() (all []Agent) {
	named := slices.Concat(d.Executors(), d.Escalate.Council, []Agent{d.Supervise.Agent, d.ReviewerFor(Agent{})})
	for _, s := range d.Stages {
		named = append(named, s.Agent)
	}
	for _, c := range d.Verify {
		named = append(named, c.Agent)
	}
	for _, a := range named {
		if a.Given() && !slices.ContainsFunc(all, func(seen Agent) bool { return reflect.DeepEqual(seen, a) }) {
			all = append(all, a)
		}
	}
	return all
}

// Is reports whether name is the agent's name or its command.
func (a Agent) Is(name string) bool {
	return strings.EqualFold(a.Use, name) || a.Run != "" && slices.Equal(strings.Fields(a.Run), strings.Fields(name))
}

// AgentNamed returns a known program, with its defaults.
func AgentNamed(name string) (Agent, error) {
	if name = strings.ToLower(name); !slices.Contains(agentNames, name) {
		return Agent{}, errors.New("the agent must be " + strings.Join(agentNames, ", ") + ", or a command that the definition lists under agent")
	}
	return Agent{Use: name}.resolved(), nil
}

func resolvedAgents(agents []Agent) []Agent {
	agents = slices.Clone(agents)
	for i, a := range agents {
		agents[i] = a.resolved()
	}
	return agents
}

func (d *decoder) executors(n *node) (first Agent, next []Agent) {
	if n.kind != sequence || len(n.items) < 2 {
		return d.agent(n), nil
	}
	all := each(n, d.agent)
	return all[0], all[1:]
}

func (d *decoder) council(n *node) []Agent {
	members := each(n, d.agent)
	if len(members) > maxCouncil {
		d.fail(n, "council has %d agents, who would share one attempt-cost; keep at most %d", len(members), maxCouncil)
	}
	return members
}

// agentWarnings lists the agent settings that have no effect or that weaken a judge.
func (d Definition) agentWarnings() (warnings []string) {
	shown := slices.ContainsFunc(d.Verify, func(c Check) bool { return len(c.Images) > 0 })
	if !shown && slices.ContainsFunc(d.Executors(), func(a Agent) bool { return a.Role == Designer }) {
		warnings = append(warnings, "the designer's pictures are kept only if a judge is shown them; add a `judge` check with `images`")
	}
	for _, c := range d.Checks(KindJudge) {
		if c.Agent.Named() && slices.ContainsFunc(d.Executors(), func(a Agent) bool { return c.Agent.Use == a.Use && c.Agent.Model == a.Model }) {
			warnings = append(warnings, fmt.Sprintf("the check %q is judged by the same model as makes the change, and will share its blind spots; give its agent another model", c.Name))
		}
	}
	for _, a := range d.Agents() {
		warnings = append(warnings, slices.DeleteFunc(a.warnings(), func(w string) bool { return slices.Contains(warnings, w) })...)
	}
	return warnings
}

// withOneExecutor returns d without its fallback agents and without the execute stage's own agent.
func (d Definition) withOneExecutor() Definition {
	d.Next, d.Stages = nil, slices.Clone(d.Stages)
	if _, n := d.Stage(Execute); n > 0 {
		d.Stages[n-1].Agent = Agent{}
	}
	return d
}
