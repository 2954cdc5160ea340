package spec

import (
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

const maxProblems = 10

// Parse reads the definition in data. Its error has a line for each problem, as
// "file:line: cause; fix". Required keys may still be missing, since flags,
// step inputs or a comment can supply them.
func Parse(file string, data []byte) (Definition, error) {
	var d decoder
	var def Definition
	var p problem
	root, err := readYAML(data)
	if errors.As(err, &p) {
		d.problems = []problem{p}
	} else {
		def = d.definition(root)
	}
	var errs []error
	for _, p := range d.problems[:min(len(d.problems), maxProblems)] {
		errs = append(errs, fmt.Errorf("%s:%d: %w", file, p.line, p))
	}
	return def, errors.Join(errs...)
}

func (d *decoder) definition(n *node) Definition {
	def, attemptsGiven := Blank(), false
	d.object(n, "the definition", []key{
		{"goal", func(n *node) { def.Goal = d.prose(n) }},
		{"criteria", func(n *node) { def.Criteria = each(n, d.prose) }},
		{"context", func(n *node) { def.Context = each(n, d.path) }},
		{"setup", func(n *node) { def.Setup = each(n, d.command) }},
		{"env", func(n *node) { def.Env = each(n, d.variable) }},
		{"agent", func(n *node) { def.Agent, def.Next = d.executors(n) }},
		{"verify", func(n *node) { def.Verify = d.checks(n) }},
		{"reviewer", func(n *node) { def.Reviewer = d.reviewer(n) }},
		{"when-green", func(n *node) { def.WhenGreen = oneOf(d, n, GreenDone, GreenWork, GreenWatch) }},
		{"protect", func(n *node) { def.Protect = each(n, d.glob) }},
		{"only", func(n *node) { def.Only = each(n, d.glob) }},
		{"allow", func(n *node) { def.Allow = each(n, d.glob) }},
		{"hide", func(n *node) { def.Hide = each(n, d.glob) }},
		{"network", func(n *node) { def.Network = d.network(n) }},
		{"readable", func(n *node) { def.Readable = each(n, d.readable) }},
		{"limits", func(n *node) {
			d.limits(n, &def.Limits)
			attemptsGiven = n.has("attempts")
		}},
		{"escalate", func(n *node) { def.Escalate = d.escalate(n) }},
		{"on", func(n *node) { def.On = d.triggers(n) }},
		{"cache", func(n *node) { def.NoCache = !d.boolean(n) }},
		{"keep", func(n *node) { def.Keep = d.boolean(n) }},
		{"pull-request", func(n *node) { def.PullRequest = d.pullRequest(n) }},
		{"stages", func(n *node) { def.Stages = d.stages(n) }},
		{"condense", func(n *node) { def.Condense = d.condense(n) }},
		{"learn", func(n *node) { def.Learn = d.boolean(n) }},
		{"supervise", func(n *node) { def.Supervise = d.supervise(n) }},
		{"each", func(n *node) { def.Each = d.each(n) }},
	})
	return def.withSupervision(attemptsGiven).withEach()
}

func (d *decoder) limits(n *node, l *Limits) {
	d.object(n, "limits", []key{
		{"attempts", func(n *node) { l.Attempts = d.count(n) }},
		{"stall", func(n *node) { l.Stall = d.count(n) }},
		{"errors", func(n *node) { l.Errors = d.count(n) }},
		{"cost", func(n *node) { l.Cost = d.money(n) }},
		{"attempt-cost", func(n *node) { l.AttemptCost = d.money(n) }},
		{"tokens", func(n *node) { l.Tokens = d.count(n) }},
		{"time", func(n *node) { l.Time = d.duration(n) }},
		{"attempt-time", func(n *node) { l.AttemptTime = d.duration(n) }},
		{"evidence-time", func(n *node) { l.EvidenceTime = d.duration(n) }},
		{"then", func(n *node) { l.Then = oneOf(d, n, ThenEscalate, ThenStop) }},
	})
}

func (d *decoder) escalate(n *node) (e Escalate) {
	d.object(n, "escalate", []key{
		{"on", func(n *node) {
			e.OnRegression = len(each(n, func(n *node) string { return oneOf(d, n, "regression") })) > 0
		}},
		{"after", func(n *node) { e.After = d.count(n) }},
		{"assign", func(n *node) { e.Assign = each(n, d.login) }},
		{"labels", func(n *node) { e.Labels = each(n, d.text) }},
		{"council", func(n *node) { e.Council = d.council(n) }},
	})
	return e
}

func (d *decoder) condense(n *node) (c Condense) {
	if d.object(n, "condense", []key{{"every", func(n *node) { c.Every = d.count(n) }}}) && !n.has("every") {
		d.fail(n, "condense does not say how often; write `condense: {every: 10}`")
	}
	return c
}

var (
	variableName = lazyregexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// withheld are the runner's credentials and command files, and the variables
	// that looptick sets itself.
	withheld = lazyregexp.MustCompile(`^(HOME|TMPDIR|(GITHUB|GH)(_ENTERPRISE)?_TOKEN|GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)|(INPUT|ACTIONS)_.*|LOOPTICK_(ATTEMPT|HISTORY|ARTIFACTS|RESULT|STAGE|CHILD|ITEM))$`)
)

func (d *decoder) variable(n *node) string {
	if n.kind == mapping || strings.Contains(n.text, "=") {
		// The value is not echoed: it may be a secret.
		d.fail(n, "env lists names only, as in `env: [DATABASE_URL]`; set the values where looptick runs")
		return ""
	}
	name := parsed(d, n, "a variable's name, such as DATABASE_URL", func(s string) (string, bool) {
		return s, variableName.MatchString(s)
	})
	if withheld.MatchString(name) {
		d.fail(n, "%s is never passed to an agent or a check; remove it from env", name)
	}
	return name
}
