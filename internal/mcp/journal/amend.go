package journal

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec/foreign"
)

// An Amendment lists the changes to make to a running loop's config.
type Amendment struct {
	Verifier  *foreign.Verifier `json:"verifier,omitempty" jsonschema:"Replaces the verifier. Earlier passes then no longer count."`
	Stop      *foreign.Stop     `json:"stop,omitempty" jsonschema:"Replaces the stop conditions."`
	Reset     *bool             `json:"reset_every_counter,omitempty" jsonschema:"Start counting actions for the verifier's every again."`
	TimeoutMS *float64          `json:"verifier_timeout_ms,omitempty" jsonschema:"The verifier's time-out, in milliseconds."`
	TimeoutS  *float64          `json:"verifier_timeout_s,omitempty" jsonschema:"The same, in seconds."`
	Cwd       *string           `json:"cwd,omitempty" jsonschema:"The folder that the verifier runs in."`
}

// Amend returns the fact that applies an amendment, or an error if the resulting config is invalid.
func (s *State) Amend(a Amendment) (Reconfigured, error) {
	if a == (Amendment{}) {
		return Reconfigured{}, errors.New("give at least one of verifier, stop, reset_every_counter, verifier_timeout_ms, verifier_timeout_s and cwd")
	}
	was, c := s.Config, s.Config
	c.Verifier, c.Stop, c.Cwd = cmp.Or(a.Verifier, c.Verifier), *cmp.Or(a.Stop, &c.Stop), *cmp.Or(a.Cwd, &c.Cwd)
	if a.TimeoutS != nil {
		c.Metadata = foreign.With(c.Metadata, foreign.TimeoutSKey, *a.TimeoutS)
		// A timeout in milliseconds takes precedence, so an earlier one must go.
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
	f.VoidsResults = was.Cwd != c.Cwd || !sameJSON(withoutEvery(was.Verifier), withoutEvery(c.Verifier))
	return f, nil
}

// withoutEvery returns a verifier without its frequency, because changing only that keeps earlier
// results valid.
func withoutEvery(v *foreign.Verifier) foreign.Verifier {
	asked := *cmp.Or(v, &foreign.Verifier{})
	asked.Every = nil
	return asked
}

// A Plan lists the steps of a loop's task, and the criteria for being done.
type Plan struct {
	Steps    []string `json:"steps"`
	Criteria []string `json:"completion_criteria"`
}

// Plan returns the latest revision, or else the plan that the config implies.
func (s *State) Plan() Plan {
	if s.plan != nil {
		return *s.plan
	}
	p := Plan{Steps: []string{s.Goal()}, Criteria: []string{}}
	if s.Config.Verifier != nil {
		p.Criteria = []string{"The loop's verifier passes."}
	}
	return p
}

// Revised reports whether the loop's plan has been revised.
func (s *State) Revised() bool { return s.plan != nil }

// Goal returns the config's task, or a default goal if it has none.
func (s *State) Goal() string {
	usual := "Carry on with the work."
	if s.Config.Verifier != nil {
		usual = "Make the verifier pass, by fixing the cause of each failure."
	}
	return cmp.Or(s.Config.Metadata.Task(), usual)
}

// AddedCriteria returns the criteria that revisions have added.
func (s *State) AddedCriteria() []string {
	unrevised := State{Opened: s.Opened}
	return loop.MissingLines(unrevised.Plan().Criteria, s.Plan().Criteria)
}

// Revise returns the fact that replaces the plan. It refuses a plan that drops a criterion or changes
// nothing.
func (s *State) Revise(feedback string, p Plan) (Planned, error) {
	was := s.Plan()
	r, err := loop.ComparePlans(strings.Join(was.Steps, "\n"), strings.Join(p.Steps, "\n"), was.Criteria, p.Criteria)
	if err != nil {
		return Planned{}, err
	}
	p.Criteria, r.Trend = append(slices.Clip(was.Criteria), r.Criteria...), loop.TrendOf(s.Outcomes)
	if left, _ := s.IterationsLeft(); len(s.Outcomes) > 0 {
		r.Cut = left - r.Trend.AttemptsKept(left)
	}
	return Planned{feedback, p, r}, nil
}
