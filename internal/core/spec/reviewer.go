package spec

import (
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Reviewer says who reads a result before it is delivered. The zero Reviewer is the default:
// a fresh call of the run's agent, if that is a named one.
type Reviewer struct {
	Agent Agent `json:"agent,omitzero"`
	Off   bool  `json:"off,omitempty"`
}

// ReviewerFor returns the agent that reviews an executor's work, which is not Given if none does.
func (d Definition) ReviewerFor(executor Agent) Agent {
	switch r := d.Reviewer; {
	case r == nil, r.Off:
		return Agent{}
	case r.Agent.Given(), !executor.Named():
		return r.Agent
	default:
		executor.Role = ""
		return executor
	}
}

func (r *Reviewer) resolved() *Reviewer {
	if r == nil {
		return &Reviewer{}
	}
	return &Reviewer{r.Agent.resolved(), r.Off}
}

func (d *decoder) reviewer(n *node) *Reviewer {
	if n.kind != scalar {
		return &Reviewer{Agent: d.agent(n)}
	}
	want := "true or false or " + strings.Join(agentNames, " or ") + "; for a command of your own, use `reviewer: {run: COMMAND}`"
	return new(parsed(d, n, want, func(s string) (Reviewer, bool) {
		if s = strings.ToLower(s); slices.Contains(agentNames, s) {
			return Reviewer{Agent: Agent{Use: s}}, true
		}
		off := slices.Contains(falseWords, s)
		return Reviewer{Off: off}, off || slices.Contains(trueWords, s)
	}))
}

func reviewerSchema() *jsonschema.Schema { return anyOf(aBoolean(), listOfOne(anAgent)) }
