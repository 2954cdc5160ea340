// Package foreign reads the files of other loop tools, and turns them into definitions.
package foreign

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/spec"
)

// A StartConfig is loop-creator's description of a loop, as the MCP tools take it.
// The jsonschema tags are what a host's model reads.
type StartConfig struct {
	Stop     Stop      `json:"stop" jsonschema:"When to stop."`
	Verifier *Verifier `json:"verifier,omitempty" jsonschema:"What tells whether the goal is met."`
	Cwd      string    `json:"cwd,omitempty" jsonschema:"The folder that the work is in. By default the server's own."`
	Metadata Metadata  `json:"metadata,omitempty" jsonschema:"task: the goal, in words. verifier_timeout_ms (30000) or _s bounds a command, and verifier_poll_timeout_ms or _s a judge. Other keys are kept."`
	Condense *Condense `json:"condense,omitempty" jsonschema:"For a long loop."`
}

// Stop holds the conditions of which any one stops a loop.
type Stop struct {
	Any []Condition `json:"any" jsonschema:"Any one of these stops the loop."`
}

// A StopType is a kind of Condition.
type StopType string

// The kinds of Condition.
const (
	MaxIter      StopType = "max_iter"
	MaxTime      StopType = "max_time"
	MaxCost      StopType = "max_cost"
	VerifierPass StopType = "verifier_pass"
)

// A Condition is one reason to stop.
type Condition struct {
	Type  StopType `json:"type"`
	Value Amount   `json:"value,omitempty" jsonschema:"For max_iter a number of actions, for max_cost US dollars, and for max_time a text such as 30s, 5m or 1h."`
	Count *int     `json:"count,omitempty" jsonschema:"For verifier_pass: how many passes. 1 by default."`
}

// An Amount is a number, or a text such as "5m".
type Amount string

// UnmarshalJSON implements json.Unmarshaler. Validated says what is wrong with any other value.
func (a *Amount) UnmarshalJSON(data []byte) error {
	text := string(data)
	_ = json.Unmarshal(data, &text)
	*a = Amount(strings.TrimSpace(text))
	return nil
}

// MarshalJSON implements json.Marshaler.
func (a Amount) MarshalJSON() ([]byte, error) {
	if n := a.number(); n > 0 {
		return json.Marshal(n)
	}
	return json.Marshal(string(a))
}

// number is 0 for anything but a positive number of a size that can be counted with.
func (a Amount) number() float64 {
	if n, err := strconv.ParseFloat(string(a), 64); err == nil && n > 0 && n <= math.MaxInt32 {
		return n
	}
	return 0
}

// duration is 0 for anything but a time that a loop may take.
func (a Amount) duration() time.Duration {
	var d spec.Duration
	if err := d.UnmarshalText([]byte(a)); err != nil || d < 0 || d.Std() > LongestTime {
		return 0
	}
	return d.Std()
}

// A VerifierType is a kind of Verifier.
type VerifierType string

// The kinds of Verifier.
const (
	Shell VerifierType = "shell"
	Judge VerifierType = "llm_judge"
)

// A Verifier is a loop's one check.
type Verifier struct {
	Type     VerifierType `json:"type"`
	Command  string       `json:"command,omitempty" jsonschema:"For shell: a command, run in cwd."`
	PassExit []int        `json:"pass_exit,omitempty" jsonschema:"For shell: the exit codes that pass. [0] by default."`
	Prompt   string       `json:"prompt,omitempty" jsonschema:"For llm_judge: what must hold."`
	Every    *int         `json:"every,omitempty" jsonschema:"Verify every Nth action. 1 by default."`
}

// Condense says how a long log is kept readable.
type Condense struct {
	Every     int `json:"every,omitempty" jsonschema:"Write a summary after this many events."`
	ChunkSize int `json:"chunk_size,omitempty" jsonschema:"Events in one file."`
}

// Metadata holds a few keys that are read, and any others.
type Metadata map[string]json.RawMessage

// LongestTime is the most that max_time may be.
const LongestTime = 7 * 24 * time.Hour

// The keys of Metadata that are read.
const (
	TaskKey       = "task"
	TimeoutMSKey  = "verifier_timeout_ms"
	TimeoutSKey   = "verifier_timeout_s"
	pollTimeoutMS = "verifier_poll_timeout_ms"
	pollTimeoutS  = "verifier_poll_timeout_s"
)

func timeoutKeys() []string { return []string{TimeoutMSKey, TimeoutSKey, pollTimeoutMS, pollTimeoutS} }

// Task returns the goal in words, or "".
func (m Metadata) Task() (task string) {
	_ = json.Unmarshal(m[TaskKey], &task) // Validated has refused anything but a text
	return strings.TrimSpace(task)
}

// With returns a copy in which key has a value.
func With[V string | float64](m Metadata, key string, value V) Metadata {
	with := Metadata{}
	maps.Copy(with, m)
	with[key], _ = json.Marshal(value) // a text, or a number that came from JSON
	return with
}

// timeout is 0 for a key that is absent, or is no time.
func (m Metadata) timeout(key string) time.Duration {
	var n float64
	_ = json.Unmarshal(m[key], &n)
	if strings.HasSuffix(key, "_s") {
		n *= 1000
	}
	if n < 1 || n > float64(LongestTime.Milliseconds()) {
		return 0
	}
	return time.Duration(n) * time.Millisecond
}

// ParseStartConfig reads a file, and returns it Validated.
func ParseStartConfig(data []byte) (c StartConfig, err error) {
	if err := Decode(bytes.TrimPrefix(data, []byte("\ufeff")), &c); err != nil {
		return c, err
	}
	return c.Validated()
}

// Validated returns c with its defaults, or all that is wrong with it.
func (c StartConfig) Validated() (StartConfig, error) {
	var wrong []string
	c.Cwd, c.Stop.Any = cmp.Or(c.Cwd, "."), slices.Clone(c.Stop.Any)
	for i := range c.Stop.Any {
		if problem := c.Stop.Any[i].settle(); problem != "" {
			wrong = append(wrong, fmt.Sprintf("stop.any[%d]: %s", i, problem))
		}
	}
	if len(c.Stop.Any) == 0 {
		wrong = append(wrong, `stop.any needs a condition, such as {"type": "max_iter", "value": 10}`)
	} else if c.Verifier == nil && !slices.ContainsFunc(c.Stop.Any, func(s Condition) bool { return s.Type != VerifierPass }) {
		wrong = append(wrong, "verifier_pass is the only way to stop, and there is no verifier; add one")
	}
	if c.Verifier != nil {
		c.Verifier = new(*c.Verifier)
		if problem := c.Verifier.settle(); problem != "" {
			wrong = append(wrong, "verifier: "+problem)
		}
	}
	for _, key := range timeoutKeys() {
		if _, has := c.Metadata[key]; has && c.Metadata.timeout(key) == 0 {
			wrong = append(wrong, key+" must be a number above 0, and at most 7 days")
		}
	}
	if task, has := c.Metadata[TaskKey]; has && json.Unmarshal(task, new(string)) != nil {
		wrong = append(wrong, "metadata.task must be a text")
	}
	if k := c.Condense; k != nil && (k.Every < 0 || k.ChunkSize < 0 || *k == Condense{}) {
		wrong = append(wrong, "condense needs every or chunk_size, as numbers above 0")
	}
	if len(wrong) > 0 {
		return c, errors.New(strings.Join(wrong, "; "))
	}
	return c, nil
}

// settle fills in the defaults, and says what is wrong.
func (s *Condition) settle() (problem string) {
	switch n := s.Value.number(); {
	case !slices.Contains([]StopType{MaxIter, MaxTime, MaxCost, VerifierPass}, s.Type):
		return fmt.Sprintf("type is %q, and must be max_iter, max_time, max_cost or verifier_pass", spec.Headline(string(s.Type), 40))
	case s.Type == VerifierPass:
		if s.Count = cmp.Or(s.Count, new(1)); *s.Count < 1 || s.Value != "" {
			return "verifier_pass takes a count above 0, and no value"
		}
	case s.Count != nil:
		return string(s.Type) + " takes a value, not a count"
	case s.Type == MaxIter && (n == 0 || n != math.Trunc(n)):
		return "max_iter needs a value that is a whole number above 0"
	case s.Type == MaxCost && n == 0:
		return "max_cost needs a value above 0, in US dollars"
	case s.Type == MaxTime && s.Value.duration() == 0:
		return `max_time needs a value such as "30s", "5m" or "1h", above 0 and at most 7 days`
	}
	return ""
}

func (v *Verifier) settle() (problem string) {
	if v.Every = cmp.Or(v.Every, new(1)); v.Type == Shell && v.PassExit == nil {
		v.PassExit = []int{0}
	}
	switch {
	case *v.Every < 1:
		return "every must be above 0"
	case v.Type == Judge && (strings.TrimSpace(v.Prompt) == "" || v.Command != "" || v.PassExit != nil):
		return "llm_judge needs a prompt, and takes no command or pass_exit"
	case v.Type == Judge:
	case v.Type != Shell:
		return fmt.Sprintf("type is %q, and must be shell or llm_judge", spec.Headline(string(v.Type), 40))
	case strings.TrimSpace(v.Command) == "" || v.Prompt != "":
		return "shell needs a command, and takes no prompt"
	case len(v.PassExit) == 0 || slices.Min(v.PassExit) < 0 || slices.Max(v.PassExit) > 255:
		return "pass_exit needs exit codes from 0 to 255; leave it out for [0]"
	}
	return ""
}

// Bounds are the tightest condition of each kind, and 0 where there is none.
type Bounds struct {
	Iterations, Passes int
	Time               time.Duration
	Cost               spec.USD
}

// Bounds sums up valid conditions.
func (s Stop) Bounds() (b Bounds) {
	for _, c := range s.Any {
		switch c.Type {
		case MaxIter:
			b.Iterations = tighter(b.Iterations, int(c.Value.number()))
		case MaxTime:
			b.Time = tighter(b.Time, c.Value.duration())
		case MaxCost:
			b.Cost = tighter(b.Cost, spec.USD(c.Value.number()))
		case VerifierPass:
			b.Passes = tighter(b.Passes, *c.Count)
		}
	}
	return b
}

func tighter[T int | time.Duration | spec.USD](had, has T) T { return min(cmp.Or(had, has), has) }

// Stop returns the conditions that b sums up.
func (b Bounds) Stop() (s Stop) {
	if b.Passes > 0 {
		s.Any = append(s.Any, Condition{Type: VerifierPass, Count: &b.Passes})
	}
	if b.Iterations > 0 {
		s.Any = append(s.Any, Condition{Type: MaxIter, Value: Amount(strconv.Itoa(b.Iterations))})
	}
	if b.Time > 0 {
		s.Any = append(s.Any, Condition{Type: MaxTime, Value: Amount(spec.Duration(b.Time).String())})
	}
	if b.Cost > 0 {
		s.Any = append(s.Any, Condition{Type: MaxCost, Value: Amount(fmt.Sprint(float64(b.Cost)))})
	}
	return s
}

// statedTimeout is the verifier's time-out, or 0 if the metadata has none.
func (c StartConfig) statedTimeout() time.Duration {
	m := c.Metadata
	command := cmp.Or(m.timeout(TimeoutMSKey), m.timeout(TimeoutSKey))
	if c.Verifier.Type == Judge {
		return cmp.Or(m.timeout(pollTimeoutMS), m.timeout(pollTimeoutS), command)
	}
	return command
}

// Check returns the verifier, which a valid c must have, as a check to make in Cwd.
func (c StartConfig) Check() spec.Check {
	v, usual := c.Verifier, 30*time.Second
	if v.Type == Judge {
		usual = 300 * time.Second
	}
	return spec.Check{
		Name: spec.Headline(cmp.Or(v.Command, "judge: "+v.Prompt), 80), Run: v.Command, PassExit: v.PassExit, Judge: v.Prompt,
		Timeout: spec.Duration(cmp.Or(c.statedTimeout(), usual)),
	}
}

// Definition returns a valid c as a definition, and a sentence for each thing that it
// cannot honour. It names no agent, and lacks a goal or a check if c does.
func (c StartConfig) Definition() (def spec.Definition, unhonoured []string) {
	say := func(format string, args ...any) { unhonoured = append(unhonoured, fmt.Sprintf(format, args...)) }
	def = spec.Blank()
	def.Goal = c.Metadata.Task()
	b, l := c.Stop.Bounds(), &def.Limits
	l.Attempts, l.Cost, l.Time, l.Then = cmp.Or(b.Iterations, l.Attempts), cmp.Or(b.Cost, l.Cost), cmp.Or(spec.Duration(b.Time), l.Time), spec.ThenStop
	if b.Iterations == 0 {
		say("stop: there is no max_iter, and every run is bounded; it gets %d attempts", l.Attempts)
	}
	if c.Verifier != nil {
		check := c.Check()
		// Thirty seconds would not do for a fresh checkout.
		check.Name, check.Timeout = "", spec.Duration(c.statedTimeout())
		if every := c.Verifier.Every; every != nil && *every > 1 {
			say("verifier.every: %d; a run verifies every attempt", *every)
		}
		if dir := path.Clean(c.Cwd); !filepath.IsLocal(dir) {
			say("cwd: %q is not a folder within the repository; the check runs in its root", c.Cwd)
		} else if dir != "." {
			check.Dir = dir
		}
		if def.Verify = []spec.Check{check}; b.Passes != 1 {
			say("stop: verifier_pass is %s; a run is done at the first pass", cmp.Or(strings.TrimLeft(strconv.Itoa(b.Passes), "0"), "absent"))
		}
	}
	if c.Condense != nil {
		say("condense: it counts events, and a definition's `condense` counts attempts")
	}
	for _, key := range slices.Sorted(maps.Keys(c.Metadata)) {
		if key != TaskKey && !slices.Contains(timeoutKeys(), key) {
			say("metadata.%s: a definition has no place for it", spec.Headline(key, 60))
		}
	}
	return def, unhonoured
}
