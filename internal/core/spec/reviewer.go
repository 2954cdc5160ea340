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

// ReviewCost is the most that one review may spend. Attempts leave that much of limits.cost unspent.
func (l Limits) ReviewCost() USD { return min(l.AttemptCost, (l.Cost / 5).Plus(0)) }

func (r *Reviewer) resolved() *Reviewer {
	if r == nil {
		return &Reviewer{}
	}
	return &Reviewer{r.Agent.resolved(), r.Off}
}

func (d *decoder) reviewer(n *node) *Reviewer {
	if n.kind == scalar && slices.Contains(slices.Concat(trueWords, falseWords), strings.ToLower(strings.TrimSpace(n.text))) {
		return &Reviewer{Off: !d.boolean(n)}
	}
	return &Reviewer{Agent: d.agent(n)}
}

func reviewerSchema() *jsonschema.Schema { return anyOf(aBoolean(), listOfOne(anAgent)) }
