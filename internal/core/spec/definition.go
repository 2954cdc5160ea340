// Package spec reads a loop's definition: it parses the file, applies the
// defaults, and says what is wrong in terms of the file's own lines.
package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/sys/output"
)

// A Definition is a loop's rules. Its JSON form is stored in a run's first
// event, so a field's name and meaning never change.
type Definition struct {
	Goal      string    `json:"goal"`
	Criteria  []string  `json:"criteria,omitempty"`
	Context   []string  `json:"context,omitempty"`
	Setup     []string  `json:"setup,omitempty"`
	Env       []string  `json:"env,omitempty"`
	Agent     Agent     `json:"agent"`
	Next      []Agent   `json:"next-agents,omitempty"` // each takes over when the one before is stuck
	Verify    []Check   `json:"verify"`
	WhenGreen WhenGreen `json:"when-green"`
	Protect   Globs     `json:"protect,omitempty"`
	Only      Globs     `json:"only,omitempty"`
	Allow     Globs     `json:"allow,omitempty"`
	Hide      Globs     `json:"hide,omitempty"`
	Network   Network   `json:"network,omitempty"`
	Readable  []string  `json:"readable,omitempty"`
	Limits    Limits    `json:"limits"`
	Escalate  Escalate  `json:"escalate,omitzero"`
	On        Triggers  `json:"on,omitzero"`
	Stages    []Stage   `json:"stages,omitempty"`
	Condense  Condense  `json:"condense,omitzero"`
	Supervise Supervise `json:"supervise,omitzero"`
	Each      Each      `json:"each,omitzero"`
	Learn     bool      `json:"learn,omitempty"`
	// NoCache is `cache: false`.
	NoCache bool `json:"no-cache,omitempty"`
	// Keep has the loop's own pull requests kept mergeable.
	Keep        bool        `json:"keep,omitempty"`
	PullRequest PullRequest `json:"pull-request,omitzero"`
	// Reviewer is nil in a run that began before there were reviewers, and such a run has none.
	Reviewer *Reviewer `json:"reviewer,omitempty"`
	// Lessons is the end of the loop's lessons file, as it stood beside the definition.
	Lessons string `json:"lessons,omitempty"`
}

// Condense says how often a model sums up the earlier attempts.
type Condense struct {
	Every int `json:"every"` // attempts
}

// Escalate names further causes for which a run asks a person.
type Escalate struct {
	OnRegression bool `json:"on-regression,omitempty"`
	After        int  `json:"after,omitempty"` // failed attempts in a row
	// Assign and Labels are put on the escalation's issue.
	Assign []string `json:"assign,omitempty"`
	Labels []string `json:"labels,omitempty"`
	// Council are the agents that add advice to the escalation's issue.
	Council []Agent `json:"council,omitempty"`
}

// WhenGreen says what a run does when its checks pass before any work.
type WhenGreen string

// The values of when-green.
const (
	GreenDone  WhenGreen = "done"  // there is nothing to do
	GreenWork  WhenGreen = "work"  // the agent works anyway, and must keep the checks passing
	GreenWatch WhenGreen = "watch" // the run stays live, and waits for its next trigger
)

// Limits bound a run over its whole life.
type Limits struct {
	Attempts     int      `json:"attempts"`
	Stall        int      `json:"stall"`
	Errors       int      `json:"errors"`
	Cost         USD      `json:"cost"`
	AttemptCost  USD      `json:"attempt-cost"`
	Tokens       int      `json:"tokens,omitempty"` // 0: only the other limits bind
	Time         Duration `json:"time"`
	AttemptTime  Duration `json:"attempt-time"`
	Then         Then     `json:"then"`
	EvidenceTime Duration `json:"evidence-time,omitempty"` // for all probes of one result
}

// Then says what follows when attempts, cost, tokens or time run out.
type Then string

// The values of limits.then.
const (
	ThenEscalate Then = "escalate"
	ThenStop     Then = "stop"
)

// DefaultLimits are the limits of a definition that names none.
func DefaultLimits() Limits {
	return Limits{
		Attempts: 3, Stall: 2, Errors: 3,
		Cost: 10, AttemptCost: 4,
		Time: Duration(24 * time.Hour), AttemptTime: Duration(30 * time.Minute),
		Then: ThenEscalate, EvidenceTime: Duration(10 * time.Minute),
	}
}

// ProbeTime returns evidence-time, which older runs did not store.
func (l Limits) ProbeTime() time.Duration {
	return cmp.Or(l.EvidenceTime, DefaultLimits().EvidenceTime).Std()
}

// Blank returns a definition that has the defaults and nothing else, for a
// loop that is made from flags or step inputs alone.
func Blank() Definition { return Definition{Limits: DefaultLimits()} }

// Missing lists the required keys that d lacks.
func (d Definition) Missing() []string {
	var keys []string
	if d.Goal == "" {
		keys = append(keys, "goal")
	}
	if !d.Agent.Given() {
		keys = append(keys, "agent")
	}
	if len(d.Verify) == 0 {
		keys = append(keys, "verify")
	}
	return keys
}

// Resolved fills in the defaults that depend on other keys. A run stores the
// result, so that a later change of defaults does not change the run.
func (d Definition) Resolved() Definition {
	d.WhenGreen = cmp.Or(d.WhenGreen, GreenDone)
	d.Agent, d.Supervise.Agent, d.Reviewer = d.Agent.resolved(), d.Supervise.Agent.resolved(), d.Reviewer.resolved()
	checks := make([]Check, len(d.Verify))
	taken := map[string]bool{}
	for _, c := range d.Verify {
		taken[c.Name] = true
	}
	for i, c := range d.Verify {
		checks[i] = c.resolved(d.Agent)
		if c.Name == "" {
			checks[i].Name = unique(c.defaultName(), taken)
		}
	}
	d.Verify, d.Next, d.Escalate.Council = checks, resolvedAgents(d.Next), resolvedAgents(d.Escalate.Council)
	return d.withStagesResolved()
}

func unique(name string, taken map[string]bool) string {
	candidate := name
	for n := 2; taken[candidate]; n++ {
		candidate = fmt.Sprintf("%s (%d)", name, n)
	}
	taken[candidate] = true
	return candidate
}

// Passes divides the names of variables into those that the definition's `env` lists, and the rest.
func (d Definition) Passes(names []string) (passed, withheld []string) {
	for _, name := range names {
		if slices.Contains(d.Env, name) {
			passed = append(passed, name)
		} else {
			withheld = append(withheld, name)
		}
	}
	return passed, withheld
}

// Headline returns the first line of text, cut to at most width characters.
func Headline(text string, width int) string {
	line, rest, _ := strings.Cut(strings.TrimSpace(output.Newlines(text)), "\n")
	if runes := []rune(line); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	if rest != "" {
		return line + " …"
	}
	return line
}

// SetupTimeout bounds one run of a definition's setup.
const SetupTimeout = 30 * time.Minute

// OnlyLocal returns the definition without the checks that ask GitHub, a model or a person.
func (d Definition) OnlyLocal() Definition {
	d.Verify = slices.DeleteFunc(slices.Clone(d.Verify), func(c Check) bool { return !c.Local() })
	return d
}

// Commands returns the shell commands of setup, the checks and the agents. Some may be empty.
func (d Definition) Commands() []string {
	commands := slices.Clone(d.Setup)
	for _, c := range d.Verify {
		commands = append(commands, c.Run, c.Serve)
	}
	for _, a := range d.Agents() {
		commands = append(commands, a.Run)
	}
	return commands
}
