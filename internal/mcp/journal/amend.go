package journal

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec/foreign"
)

// An Amendment names what is to change in a running hosted loop.
type Amendment struct {
	Verifier  *foreign.Verifier `json:"verifier,omitempty" jsonschema:"Replaces the verifier. Earlier passes then no longer count."`
	Stop      *foreign.Stop     `json:"stop,omitempty" jsonschema:"Replaces the stop conditions."`
	Reset     *bool             `json:"reset_every_counter,omitempty" jsonschema:"Start counting actions for the verifier's every again."`
	TimeoutMS *float64          `json:"verifier_timeout_ms,omitempty" jsonschema:"The verifier's time-out, in milliseconds."`
	TimeoutS  *float64          `json:"verifier_timeout_s,omitempty" jsonschema:"The same, in seconds."`
	Cwd       *string           `json:"cwd,omitempty" jsonschema:"The folder that the verifier runs in."`
}

// Amend returns the fact that makes a change, if the whole config is then valid.
func (h *State) Amend(a Amendment) (Reconfigured, error) {
	if a == (Amendment{}) {
		return Reconfigured{}, errors.New("give at least one of verifier, stop, reset_every_counter, verifier_timeout_ms, verifier_timeout_s and cwd")
	}
	was, c := h.Config, h.Config
	c.Verifier, c.Stop, c.Cwd = cmp.Or(a.Verifier, c.Verifier), *cmp.Or(a.Stop, &c.Stop), *cmp.Or(a.Cwd, &c.Cwd)
	if a.TimeoutS != nil {
		c.Metadata = foreign.With(c.Metadata, foreign.TimeoutSKey, *a.TimeoutS)
		// An older value in milliseconds would win over it.
		delete(c.Metadata, foreign.TimeoutMSKey)
	}
	if a.TimeoutMS != nil {
		c.Metadata = foreign.With(c.Metadata, foreign.TimeoutMSKey, *a.TimeoutMS)
	}
	c, err := c.Validated()
	if err != nil {
		return Reconfigured{}, err
	}
	f := Reconfigured{Before: was, After: c, Changed: []string{}, Reset: a.Reset != nil && *a.Reset}
	note := func(field string, changed bool) {
		if changed {
			f.Changed = append(f.Changed, field)
		}
	}
	note("verifier", !sameJSON(was.Verifier, c.Verifier))
	note("stop", !sameJSON(was.Stop, c.Stop))
	note("reset_every_counter", f.Reset)
	note(foreign.TimeoutMSKey, a.TimeoutMS != nil && !sameJSON(was.Metadata[foreign.TimeoutMSKey], c.Metadata[foreign.TimeoutMSKey]))
	note(foreign.TimeoutSKey, a.TimeoutS != nil && !sameJSON(was.Metadata, c.Metadata))
	note("cwd", was.Cwd != c.Cwd)
	f.Void = was.Cwd != c.Cwd || !sameJSON(question(was.Verifier), question(c.Verifier))
	return f, nil
}

// question is what a verifier asks, without how often.
func question(v *foreign.Verifier) foreign.Verifier {
	asked := *cmp.Or(v, &foreign.Verifier{})
	asked.Every = nil
	return asked
}

// A Plan is how a hosted loop goes about its task.
type Plan struct {
	Steps    []string `json:"steps"`
	Criteria []string `json:"completion_criteria"`
}

// Plan returns the latest revision, or else the plan that the config implies.
func (h *State) Plan() Plan {
	if h.plan != nil {
		return *h.plan
	}
	p := Plan{Steps: []string{h.Goal()}, Criteria: []string{}}
	if h.Config.Verifier != nil {
		p.Criteria = []string{"The loop's verifier passes."}
	}
	return p
}

// Revised reports whether the loop has a plan of its own.
func (h *State) Revised() bool { return h.plan != nil }

// Goal returns the task, or what stands for one.
func (h *State) Goal() string {
	usual := "Carry on with the work."
	if h.Config.Verifier != nil {
		usual = "Make the verifier pass, by fixing the cause of each failure."
	}
	return cmp.Or(h.Config.Metadata.Task(), usual)
}

// AddedCriteria returns the criteria that revisions have added.
func (h *State) AddedCriteria() []string {
	unrevised := State{Opened: h.Opened}
	return loop.MissingLines(unrevised.Plan().Criteria, h.Plan().Criteria)
}

// Revise returns the fact that puts a plan in place, or why it is refused.
func (h *State) Revise(feedback string, p Plan) (Planned, error) {
	was := h.Plan()
	r, err := loop.ComparePlans(strings.Join(was.Steps, "\n"), strings.Join(p.Steps, "\n"), was.Criteria, p.Criteria)
	if err != nil {
		return Planned{}, err
	}
	p.Criteria, r.Trend = append(slices.Clip(was.Criteria), r.Criteria...), loop.TrendOf(h.Outcomes)
	if left, _ := h.Left(); len(h.Outcomes) > 0 {
		r.Cut = left - r.Trend.AttemptsKept(left)
	}
	return Planned{feedback, p, r}, nil
}
