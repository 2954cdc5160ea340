package spec

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Check is one entry under verify. Exactly one of the keys that give its Kind is set.
type Check struct {
	Name    string   `json:"name"`
	Timeout Duration `json:"timeout"` // 0 only for a person, who may take any time
	Every   int      `json:"every,omitempty"`
	Quiet   bool     `json:"quiet,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	Paths   Globs    `json:"paths,omitempty"`

	Run          string  `json:"run,omitempty"`
	PassExit     []int   `json:"pass-exit,omitempty"`
	Report       string  `json:"report,omitempty"` // ReportGo, ReportTAP, or the path of JUnit XML
	TolerateBase bool    `json:"tolerate-base,omitempty"`
	Metric       *Metric `json:"metric,omitempty"`

	File string `json:"file,omitempty"`

	URL   string `json:"url,omitempty"`
	Serve string `json:"serve,omitempty"`

	GitHub string `json:"github,omitempty"`
	AtMost int    `json:"at-most,omitempty"`

	CI string `json:"ci,omitempty"`

	Judge    string   `json:"judge,omitempty"`
	Agent    Agent    `json:"agent,omitzero"`
	Images   []string `json:"images,omitempty"`
	MinScore *float64 `json:"min-score,omitempty"`

	Manual string `json:"manual,omitempty"`
}

// The reports that a check prints.
const (
	ReportGo  = "go"
	ReportTAP = "tap"
)

// A Metric is a number that a check prints, and that attempts must improve.
type Metric struct {
	Goal    Direction `json:"goal"`
	Target  *float64  `json:"target,omitempty"`
	MinGain Gain      `json:"min-gain,omitzero"`
	Samples int       `json:"samples"`
	Pattern string    `json:"pattern,omitempty"`
}

// A Direction says which way a metric is better.
type Direction string

// The values of metric.goal.
const (
	Min Direction = "min"
	Max Direction = "max"
)

// A Gain is an improvement: in the metric's own unit, or as a share of the best.
type Gain struct {
	Amount  float64 `json:"amount"`
	Percent bool    `json:"percent,omitempty"`
}

// A Kind is the type of a check, named after its key in the definition.
type Kind string

// The kinds of check.
const (
	KindRun    Kind = "run"
	KindFile   Kind = "file"
	KindURL    Kind = "url"
	KindGitHub Kind = "github"
	KindCI     Kind = "ci"
	KindJudge  Kind = "judge"
	KindManual Kind = "manual"
)

// A kindRow says how one kind of check is written, and when it is made.
type kindRow struct {
	kind  Kind
	field func(*Check) *string
	read  func(*decoder, *node) string
	// keys are those that apply to this kind, besides everyKind.
	keys    []string
	timeout time.Duration
	local   bool // it is made in a checkout, and in the second pass too
	isPath  bool // its field is a path, which is looked at only in the commit as it stands
	// description and schema go into the JSON Schema. A nil schema accepts any text.
	description string
	schema      *jsonschema.Schema
	// needs tells the agent what the check demands, with %s for the field. It is "" where view.Demand says more.
	needs string
}

// kinds begins with run, which is the default. The checks that are not local are asked in this order.
var kinds = []kindRow{
	{
		kind: KindRun, field: func(c *Check) *string { return &c.Run }, read: (*decoder).command, timeout: 10 * time.Minute, local: true,
		keys: []string{"dir", "paths", "pass-exit", "report", "tolerate", "metric"}, description: "A command that must pass.",
	},
	{
		kind: KindFile, field: func(c *Check) *string { return &c.File }, read: (*decoder).path, timeout: time.Minute, local: true, isPath: true,
		keys: []string{"dir", "paths"}, description: "A file that must exist, and parse if it is JSON or YAML.", needs: "%s to exist, and to parse if it is JSON or YAML",
	},
	{
		kind: KindURL, field: func(c *Check) *string { return &c.URL }, read: (*decoder).address, timeout: time.Minute, local: true,
		keys: []string{"dir", "paths", "serve"}, description: "An address that must answer with a 2xx.", schema: matching(`^[Hh][Tt][Tt][Pp][Ss]?://`), needs: "a 2xx answer from %s",
	},
	{
		kind: KindGitHub, field: func(c *Check) *string { return &c.GitHub }, read: (*decoder).text, timeout: time.Minute,
		keys: []string{"at-most"}, description: "A search of this repository's issues, which must find at-most so many.",
	},
	{
		kind: KindCI, field: func(c *Check) *string { return &c.CI }, read: (*decoder).workflow, timeout: time.Hour,
		description: "The file name of a workflow that must succeed on the commit.",
	},
	{
		kind: KindJudge, field: func(c *Check) *string { return &c.Judge }, read: (*decoder).text, timeout: 10 * time.Minute,
		keys: []string{"dir", "agent", "images", "min-score"}, description: "A question for a fresh, read-only agent.",
	},
	{
		kind: KindManual, field: func(c *Check) *string { return &c.Manual }, read: (*decoder).text,
		description: "A question for a person, who answers with approve or reject.",
	},
}

// Kinds returns every kind of check, the cheapest first.
func Kinds() (all []Kind) {
	for _, k := range kinds {
		all = append(all, k.kind)
	}
	return all
}

// row returns the row of the check's kind, which is run unless another kind's field is set.
func (c Check) row() kindRow {
	return kinds[1+slices.IndexFunc(kinds[1:], func(k kindRow) bool { return *k.field(&c) != "" })]
}

// Kind returns the check's kind.
func (c Check) Kind() Kind { return c.row().kind }

// Subject returns the value of the key that gives the check its kind.
func (c Check) Subject() string { return *c.row().field(&c) }

// Needs returns what the check demands, with %s for its Subject, or "" if that takes more than a phrase.
func (c Check) Needs() string { return c.row().needs }

// Path returns the path that the check is about, from the repository's root, or "" if its subject is no path.
func (c Check) Path() string {
	if !c.row().isPath {
		return ""
	}
	return path.Join(c.Dir, c.Subject())
}

// Local reports whether the check is made in a checkout of the commit.
func (c Check) Local() bool { return c.row().local }

// External reports whether the check's answer can change while the commit does not.
func (c Check) External() bool { return c.Kind() == KindGitHub || c.Kind() == KindURL && c.Serve == "" }

// Ignores reports whether a change to these files lies wholly outside the check's paths.
func (c Check) Ignores(changed []string) bool {
	return len(c.Paths) > 0 && !c.External() && !slices.ContainsFunc(changed, c.Paths.Match)
}

// OpenEnded reports whether the check is a metric with no target.
func (c Check) OpenEnded() bool { return c.Metric != nil && c.Metric.Target == nil }

const (
	nameWidth      = 80
	defaultSamples = 3
)

func (c Check) resolved(executor Agent) Check {
	c.Timeout = cmp.Or(c.Timeout, Duration(c.row().timeout))
	if c.Kind() == KindRun && len(c.PassExit) == 0 {
		c.PassExit = []int{0}
	}
	if c.Kind() == KindJudge {
		c.Agent = c.Agent.Or(executor).resolved()
	}
	return c
}

// Unnamed reports whether the check has only the name that is made from its subject.
func (c Check) Unnamed() bool { return strings.HasPrefix(c.Name, c.defaultName()) }

func (c Check) defaultName() string {
	switch kind := c.Kind(); {
	case c.Quiet:
		// The agent is told the name, and the command may give the answer away.
		return "quiet check"
	case kind == KindRun:
		return Headline(c.Run, nameWidth)
	default:
		return Headline(string(kind)+": "+c.Subject(), nameWidth)
	}
}

// Program returns the first word of the check's command, and whether a ! before it negates its exit.
func (c Check) Program() (program string, negated bool) {
	words := strings.Fields(c.Run)
	if words[0] == "!" && len(words) > 1 {
		return words[1], true
	}
	return words[0], false
}
