package spec

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// A StageName says what a stage is for.
type StageName string

// The stages, in their order. Only Execute may change files.
const (
	Assess  StageName = "assess"
	Analyze StageName = "analyze"
	Plan    StageName = "plan"
	Execute StageName = "execute"
	Reflect StageName = "reflect"
)

var stageNames = []StageName{Assess, Analyze, Plan, Execute, Reflect}

// A Stage is one call of an agent in a run that is split into several.
type Stage struct {
	Name  StageName `json:"name"`
	Gate  bool      `json:"gate,omitempty"` // a person has to approve its note
	Agent Agent     `json:"agent,omitzero"` // zero for whichever agent has the run
}

// Stage returns the stage of that name and its number, which is 0 if there is none.
func (d Definition) Stage(name StageName) (Stage, int) {
	i := slices.IndexFunc(d.Stages, func(s Stage) bool { return s.Name == name })
	if i < 0 {
		return Stage{}, 0
	}
	return d.Stages[i], i + 1
}

// Preparations returns the stages before Execute.
func (d Definition) Preparations() []Stage {
	_, n := d.Stage(Execute)
	return d.Stages[:max(n-1, 0)]
}

// withStagesResolved makes the execute stage's agent the definition's. Other stages default to the previous one.
func (d Definition) withStagesResolved() Definition {
	execute, _ := d.Stage(Execute)
	d.Stages = slices.Clone(d.Stages)
	for i, s := range d.Stages {
		switch {
		case s.Name == Execute:
			s.Agent = Agent{}
		case execute.Agent.Given():
			s.Agent = s.Agent.Or(d.Agent)
		}
		d.Stages[i].Agent = s.Agent.resolved()
	}
	if execute.Agent.Given() {
		d.Agent = execute.Agent.resolved()
	}
	return d
}

func (d *decoder) stages(n *node) []Stage {
	problems := len(d.problems)
	stages := each(n, d.stage)
	if len(d.problems) > problems || len(stages) == 0 {
		return stages
	}
	for i := 1; i < len(stages); i++ {
		if before, after := stages[i-1].Name, stages[i].Name; slices.Index(stageNames, before) >= slices.Index(stageNames, after) {
			d.fail(n, "stages has %s after %s; list each once, in the order assess, analyze, plan, execute, reflect", after, before)
			return stages
		}
	}
	if _, has := (Definition{Stages: stages}).Stage(Execute); has == 0 {
		d.fail(n, "stages lacks execute, the only one that changes files; add it")
	}
	return stages
}

func (d *decoder) stage(n *node) (s Stage) {
	if n.kind != mapping {
		return Stage{Name: oneOf(d, n, stageNames...)}
	}
	known := d.object(n, "a stage", []key{
		{"name", func(n *node) { s.Name = oneOf(d, n, stageNames...) }},
		{"gate", func(n *node) { s.Gate = d.boolean(n) }},
		{"agent", func(n *node) { s.Agent = d.agent(n) }},
	})
	switch {
	case known && !n.has("name"):
		d.fail(n, "this stage has no name; add one, as in `{name: plan, gate: true}`")
	case s.Gate && s.Name == Execute:
		d.fail(n, "execute leaves no note to approve; gate the stage before it, or add a `manual` check to review the change")
	}
	return s
}

func stageSchema() *jsonschema.Schema {
	return anyOf(wordOf(stageNames...), requiring("name", objectOf(
		property{"name", "Which stage it is.", wordOf(stageNames...)},
		property{"gate", "Wait for a person to approve or reject its note.", aBoolean()},
		property{"agent", "Who does it; the loop's own agent by default.", listOfOne(anAgent)},
	)))
}
