package loop

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// The kinds of work that consult a supervisor.
const (
	RoundPlan    Work = "round-plan"    // evolve's assessment of the gap, and its next changes
	RoundReflect Work = "round-reflect" // evolve's review of a round
	Oversee      Work = "supervise"     // bilevel's next decision
)

// Supervisory reports whether the work is a supervising model's.
func (w Work) Supervisory() bool { return w == RoundPlan || w == RoundReflect || w == Oversee }

// An Action is what bilevel's supervisor can do.
type Action string

// The actions.
const (
	Spawn  Action = "spawn"
	Resume Action = "resume"
	Update Action = "update"
	Kill   Action = "kill"
	Finish Action = "finish"
)

// A Decision is a supervisor's answer: a plan in evolve, or an action in bilevel. It has no field
// for the parent's checks, guard or limits, so a model cannot change them.
type Decision struct {
	Gap   string `json:"gap,omitempty"`
	Parts []Part `json:"changes,omitempty"`

	Action   Action  `json:"action,omitempty"`
	Child    int     `json:"child,omitempty"`
	Guidance string  `json:"guidance,omitempty"`
	Agent    string  `json:"agent,omitempty"` // one of the definition's agents
	Share    float64 `json:"share,omitempty"` // a fraction of the unreserved limits, or 0 for the default
	Reason   string  `json:"reason,omitempty"`
}

// A Part is one change of a round's plan, and the checks that it is to turn green.
type Part struct {
	Goal   string   `json:"goal"`
	Checks []string `json:"checks,omitempty"`
}

// CheckForm returns an error if the action is invalid in any state.
func (d Decision) CheckForm() error {
	switch {
	case !slices.Contains([]Action{Spawn, Resume, Update, Kill, Finish}, d.Action):
		return errors.New(`"action" must be spawn, resume, update, kill or finish`)
	case !(d.Share >= 0 && d.Share <= 1):
		return errors.New(`"share" must be from 0 to 1`)
	default:
		return nil
	}
}

// Vet returns an error, worded for the supervising model, if a decision cannot be carried out.
func (s State) Vet(d Decision) error {
	if s.Def.Supervise.Mode == spec.Evolve {
		return s.vetPlan(d.Parts)
	}
	if _, err := s.agentOf(d); err != nil {
		return err
	}
	if err := d.CheckForm(); err != nil {
		return err
	}
	switch d.Action {
	case Finish:
		return nil
	case Spawn:
		return s.vetWidth()
	default:
		return s.vetOrder(d)
	}
}

// vetWidth returns an error if no more children may work at once.
func (s State) vetWidth() error {
	if width := s.Def.Supervise.Width; len(s.Working()) >= width {
		return fmt.Errorf("%d children are at work, which is the most", width)
	}
	return nil
}

// vetOrder is Vet for an action on one of the children.
func (s State) vetOrder(d Decision) error {
	if d.Child < 1 || d.Child > len(s.Children.List) {
		return fmt.Errorf(`%s needs "child", a number from 1 to %d`, d.Action, len(s.Children.List))
	}
	switch c, full := s.Children.List[d.Child-1], s.vetWidth(); {
	case full != nil && d.Action != Kill && c.Resting():
		return full
	case c.Dropped != "", c.Phase == Cancelled:
		return fmt.Errorf("child %d has been killed or cancelled", d.Child)
	case d.Action == Update && d.Guidance == "" && d.Agent == "" && d.Share == 0:
		return errors.New(`update needs "guidance", "agent" or "share"`)
	default:
		return nil
	}
}

// PlanWidth returns how many changes the next round can start a child for.
func (s State) PlanWidth() int { return min(s.Def.Supervise.Width, s.Left().Attempts) }

func (s State) vetPlan(parts []Part) error {
	if width := s.PlanWidth(); len(parts) == 0 || len(parts) > width {
		return fmt.Errorf(`"changes" must have from 1 to %d entries`, width)
	}
	for _, p := range parts {
		if p.Goal == "" {
			return errors.New(`each of "changes" needs a "goal"`)
		}
		for _, name := range p.Checks {
			if !slices.ContainsFunc(s.PartChecks(), func(c spec.Check) bool { return c.Name == name }) {
				return fmt.Errorf("%q is not one of the checks that a change may name", spec.Headline(name, 80))
			}
		}
	}
	return nil
}

// agentOf returns the agent that a decision names, which is zero if it names none.
func (s State) agentOf(d Decision) (spec.Agent, error) {
	if d.Agent == "" {
		return spec.Agent{}, nil
	}
	var names []string
	for i, a := range s.Def.Executors() {
		if a.Is(d.Agent) || d.Agent == fmt.Sprint(i+1) {
			return a, nil
		}
		names = append(names, spec.Headline(a.String(), 60))
	}
	return spec.Agent{}, errors.New(`"agent" must be one of the loop's: ` + strings.Join(names, ", "))
}
