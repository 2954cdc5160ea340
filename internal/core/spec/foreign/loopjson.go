package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// LoopJSONPath returns where the Prometheus skill system keeps a loop, from the repository's root.
func LoopJSONPath(name string) string {
	return path.Join(".kbd-orchestrator", "loops", name, "loop.json")
}

type loopJSON struct {
	Name      string `json:"name"`
	Evolution string `json:"evolution_name"`
	Goal      struct {
		Description string   `json:"description"`
		Criteria    []string `json:"measurable_criteria"`
	} `json:"goal"`
	Sources     []source `json:"feedback_sources"`
	Termination struct {
		MaxTicks      *int  `json:"max_ticks"`
		MaxNoProgress *int  `json:"max_no_progress_ticks"`
		GoalSatisfied *bool `json:"goal_satisfied"`
		Budget        struct {
			Minutes float64 `json:"max_minutes_per_tick"`
		} `json:"budget"`
	} `json:"termination"`
	Escalations []json.RawMessage `json:"escalation_points"`
	Cadence     struct {
		Mode     string `json:"mode"`
		Schedule string `json:"schedule"`
	} `json:"cadence"`

	// The other tool's runner writes these fields.
	Tick       int             `json:"current_tick"`
	NoProgress int             `json:"no_progress_ticks"`
	Status     string          `json:"status"`
	LastTick   json.RawMessage `json:"last_tick_at"`
	Created    json.RawMessage `json:"created_at"`
}

type source struct {
	Type      string `json:"type"`
	Run       string `json:"run"`
	Path      string `json:"path"`
	Fetch     string `json:"fetch"`
	Interpret string `json:"interpret"`
}

func readLoopJSON(data []byte) (Import, error) {
	f, notes, err := parse[loopJSON](data)
	if err != nil {
		return Import{}, err
	}
	in := Import{Format: "loop.json", Name: f.Name, Definition: spec.Blank(), Unhonoured: notes, Ended: f.Status == "completed" || f.Status == "escalated"}
	def, l, end := &in.Definition, &in.Definition.Limits, f.Termination
	def.Goal, def.Criteria, def.Escalate.OnRegression, l.Then = strings.TrimSpace(f.Goal.Description), f.Goal.Criteria, true, spec.ThenStop
	if end.GoalSatisfied != nil && !*end.GoalSatisfied {
		def.WhenGreen = spec.GreenWatch
	}
	if end.Budget.Minutes > 0 {
		l.AttemptTime = spec.Duration(max(time.Duration(min(end.Budget.Minutes, 1e6)*float64(time.Minute)).Round(time.Second), time.Second))
	}
	attempts, attemptsErr := positive("termination.max_ticks", end.MaxTicks, 20)
	stall, stallErr := positive("termination.max_no_progress_ticks", end.MaxNoProgress, 2)
	l.Attempts, l.Stall = attempts, stall
	problems := []error{attemptsErr, stallErr}
	if def.Goal == "" {
		problems = append(problems, errors.New("goal.description is missing; say what the loop is for"))
	}
	if len(f.Sources) == 0 {
		problems = append(problems, errors.New("feedback_sources is empty, so nothing could show that the goal is met; add a command, a file or a url"))
	}
	for i, s := range f.Sources {
		if err := in.addSource(s, i); err != nil {
			problems = append(problems, fmt.Errorf("feedback_sources[%d] %w", i, err))
		}
	}
	in.addEscalations(f.Escalations)
	in.addCadence(f.Cadence.Mode, f.Cadence.Schedule)
	if f.Tick > 0 || f.NoProgress > 0 {
		in.note("current_tick and no_progress_ticks are its own runner's; looptick counts from 0, in its own log")
	}
	return in, errors.Join(problems...)
}

// usualReading matches an `interpret` that only restates the default, such as "exit 0 means success". It must not
// match the reverse, such as "exit 0 means work remains".
var usualReading = lazyregexp.MustCompile(`(?i)^(|exit[- _]?(code|status)|(exit([- _]?(code|status))?( is| of)? (0|zero)|(the )?file exists|exists|(http )?(2xx|200))` +
	`( ?(=|means|is) ?((all|the|it|tests?|checks?|build|goal|service|site|is|are) )*` +
	`(pass(es|ed|ing)?|success(ful)?|succeed(s|ed)?|ok|green|good|clean|done|complete|met|satisfied|healthy|up))?)\.?$`)

// usualEscalation matches an escalation point that every imported loop already has.
var usualEscalation = lazyregexp.MustCompile(`(?i)^"(on[- _])?(regression|stall|no[- _]progress)([- _]detected)?"$`)

func (in *Import) addSource(s source, i int) error {
	var c spec.Check
	var key, value string
	s.Type = strings.ToLower(strings.TrimSpace(s.Type))
	switch s.Type {
	case "command", "gh-query":
		c.Run, key, value = s.Run, "run", s.Run
	case "file":
		c.File, key, value = s.Path, "path", s.Path
	case "url":
		c.URL, c.Timeout, key, value = s.Fetch, spec.Duration(10*time.Second), "fetch", s.Fetch
	default:
		return fmt.Errorf("has the type %q, which looptick cannot check, and would not skip; make it a command, gh-query, file or url, or remove it", spec.Headline(s.Type, 40))
	}
	switch reading := strings.TrimSpace(s.Interpret); {
	case strings.TrimSpace(value) == "":
		return fmt.Errorf("has no %q", key)
	case strings.EqualFold(reading, "count-delta") && c.Run != "":
		// `grep -c` exits 1 when it counts none.
		c.Metric, c.PassExit = &spec.Metric{Goal: spec.Min, Target: new(0.0), Samples: 1}, []int{0, 1}
	case !usualReading.MatchString(reading):
		return fmt.Errorf("is to be read as %q, which looptick cannot do, and passing it unread could end the loop wrongly; "+
			"give a command whose exit code says it, with `exit-code`, or one that prints a count, with `count-delta`", spec.Headline(reading, 80))
	}
	if guarded := unmaskGH(c.Run); guarded != c.Run {
		c.Name, c.Run = fmt.Sprintf("source %d: %s", i+1, spec.Headline(c.Run, 60)), guarded
	}
	if s.Type == "gh-query" {
		in.note("feedback_sources[%d] gets no GitHub token, as no check does, and with an agent not your `gh` login either; a `github` check searches issues without one", i)
	}
	in.Definition.Verify = append(in.Definition.Verify, c)
	return nil
}

func (in *Import) addEscalations(points []json.RawMessage) {
	for i, raw := range points {
		if usualEscalation.Match(raw) {
			continue
		}
		var point struct {
			Type  string
			Value int
		}
		if after := &in.Definition.Escalate.After; json.Unmarshal(raw, &point) == nil && point.Type == "threshold" && point.Value > 0 {
			if *after == 0 || point.Value < *after {
				*after = point.Value
			}
			continue
		}
		in.note("escalation_points[%d], %s, is no rule that looptick can apply; it escalates on a stall, a regression or an agent that is blocked", i, spec.Headline(string(raw), 80))
	}
}

func (in *Import) addCadence(mode, schedule string) {
	line := schedule
	if every, isInterval := strings.CutPrefix(schedule, "interval:"); isInterval {
		line = cronEvery(strings.TrimSpace(every))
	}
	on := spec.Triggers{Schedule: []spec.Schedule{{Cron: line}}}
	switch {
	case schedule == "" && (mode == "" || mode == "manual"):
	case schedule == "":
		in.note("cadence.mode is %s, with no schedule; `looptick run` ticks until the loop ends, and `on.schedule` starts it by itself", spec.Headline(mode, 20))
	case mode == "manual":
		in.note("cadence.schedule is left out, as cadence.mode is manual")
	case on.NextSlot(time.Unix(0, 0)).IsZero():
		in.note("cadence.schedule, %q, fits no cron line; write one under `on.schedule`", spec.Headline(schedule, 40))
	default:
		in.Definition.On = on
	}
}

// cronEvery returns the cron line for an interval that divides an hour or a day, or else "".
func cronEvery(interval string) string {
	const day = 24 * time.Hour
	switch every, err := time.ParseDuration(interval); {
	case interval == "1d", every == day:
		return "0 0 * * *"
	case err != nil, every <= 0:
		return ""
	case every%time.Hour == 0 && day%every == 0:
		return fmt.Sprintf("0 */%d * * *", every/time.Hour)
	case every%time.Minute == 0 && time.Hour%every == 0:
		return fmt.Sprintf("*/%d * * * *", every/time.Minute)
	default:
		return ""
	}
}
