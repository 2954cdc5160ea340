package foreign

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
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
		if problem := c.Stop.Any[i].validate(); problem != "" {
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
		if problem := c.Verifier.validate(); problem != "" {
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

func (v *Verifier) validate() (problem string) {
	v.Every = cmp.Or(v.Every, new(1))
	if v.Type == Shell && v.PassExit == nil {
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
		// The default of 30 seconds is too short for a fresh checkout, so only a stated time-out is kept.
		check.Name, check.Timeout = "", spec.Duration(c.statedTimeout())
		if every := c.Verifier.Every; every != nil && *every > 1 {
			say("verifier.every: %d; a run verifies every attempt", *every)
		}
		if dir := path.Clean(c.Cwd); !filepath.IsLocal(dir) {
			say("cwd: %q is not a folder within the repository; the check runs in its root", c.Cwd)
		} else if dir != "." {
			check.Dir = dir
		}
		def.Verify = []spec.Check{check}
		if b.Passes == 0 {
			say("stop: verifier_pass is absent; a run is done at the first pass")
		} else if b.Passes > 1 {
			say("stop: verifier_pass is %d; a run is done at the first pass", b.Passes)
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

func readStartConfig(data []byte) (Import, error) {
	c, notes, err := parse[StartConfig](data)
	if err == nil {
		c, err = c.Validated()
	}
	if err == nil && c.Verifier == nil {
		err = errors.New("there is no verifier, so nothing could show that the goal is met; add one")
	}
	if err != nil {
		return Import{}, err
	}
	def, more := c.Definition()
	return Import{Format: "StartConfig", Definition: def, Unhonoured: append(notes, more...)}, nil
}
