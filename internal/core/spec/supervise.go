package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Mode is a way of supervising child runs.
type Mode string

// The modes.
const (
	Race    Mode = "race"    // children take the same goal, and the checks pick one
	Evolve  Mode = "evolve"  // a model plans parts, and a child makes each
	Bilevel Mode = "bilevel" // a model steers children that take the same goal
)

// Supervise makes a run the parent of child runs.
type Supervise struct {
	Mode   Mode  `json:"mode"`
	Width  int   `json:"width"`  // children at once
	Rounds int   `json:"rounds"` // the most races, plans or decisions
	Agent  Agent `json:"agent,omitzero"`
	Gate   bool  `json:"gate,omitempty"` // a person has to approve each round's plan
}

const (
	maxWidth  = 8
	maxRounds = 50
	// evolveBar is the score that evolve asks of a judge that gives one, and names no min-score.
	evolveBar = 0.9
)

// Supervises reports whether the definition's runs have children.
func (d Definition) Supervises() bool { return d.Supervise.Mode != "" }

// Bar returns the score that a judge must give by default, or 0 if there is no minimum.
func (d Definition) Bar() float64 {
	if d.Supervise.Mode == Evolve {
		return evolveBar
	}
	return 0
}

func (d *decoder) supervise(n *node) (s Supervise) {
	atMost := func(n *node, most int) int {
		count := d.count(n)
		if count > most {
			d.fail(n, "%s is %d; the most is %d", n.key, count, most)
		}
		return count
	}
	known := d.object(n, "supervise", []key{
		{"mode", func(n *node) { s.Mode = oneOf(d, n, Race, Evolve, Bilevel) }},
		{"width", func(n *node) { s.Width = atMost(n, maxWidth) }},
		{"rounds", func(n *node) { s.Rounds = atMost(n, maxRounds) }},
		{"agent", func(n *node) { s.Agent = d.agent(n) }},
		{"gate", func(n *node) { s.Gate = d.boolean(n) }},
	})
	switch {
	case known && !n.has("mode"):
		d.fail(n, "supervise has no mode; write `supervise: {mode: race}`, or evolve, or bilevel")
	case s.Gate && (s.Mode == Race || s.Mode == Bilevel):
		d.fail(n, "only evolve has plans to approve; remove gate, or add a `manual` check to review the change")
	}
	return s
}

// withSupervision fills in the defaults of supervise. Unless limits.attempts is given, it allows two attempts for each
// child, because the usual three would be too few to share.
func (d Definition) withSupervision(attemptsGiven bool) Definition {
	s := &d.Supervise
	if s.Mode == "" {
		return d
	}
	if s.Mode == Race {
		s.Width, s.Rounds = cmp.Or(s.Width, min(max(len(d.Executors()), 2), maxWidth)), cmp.Or(s.Rounds, 1)
	}
	s.Width, s.Rounds = cmp.Or(s.Width, 2), cmp.Or(s.Rounds, 5)
	if !attemptsGiven {
		d.Limits.Attempts = 2 * s.Width * s.Rounds
	}
	return d
}

func (d Definition) supervisionContradiction() error {
	if d.Supervises() && slices.ContainsFunc(d.Stages, func(s Stage) bool { return s.Gate }) {
		return errors.New("under supervise the children go through the stages, and nobody answers a child; remove `gate` from the stage")
	}
	return nil
}

func (d Definition) supervisionWarnings() (warnings []string) {
	s := d.Supervise
	if d.Limits.Attempts < s.Width {
		warnings = append(warnings, fmt.Sprintf("the children share limits.attempts, so only %d of %d can start; raise it", d.Limits.Attempts, s.Width))
	}
	if s.Mode == Race && s.Agent.Given() {
		warnings = append(warnings, "a race needs no supervising model, so supervise.agent is never called; the children's agents are those under `agent`")
	}
	return warnings
}

func superviseSchema() *jsonschema.Schema {
	return requiring("mode", objectOf(
		property{"mode", "race: the checks pick among children with one goal. evolve: a model plans parts. bilevel: a model steers the children.", wordOf(Race, Evolve, Bilevel)},
		property{"width", "Children at once.", between("integer", 1, maxWidth)},
		property{"rounds", "The most heats, plans or decisions.", between("integer", 1, maxRounds)},
		property{"agent", "The supervising model; the loop's own agent by default.", listOfOne(anAgent)},
		property{"gate", "In evolve, wait for a person to approve each round's plan.", aBoolean()},
	))
}
