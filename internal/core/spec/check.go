package spec

import (
	"cmp"
	"path"
	"time"
)

// A Check is one entry under verify. Exactly one of the keys that give its Kind is set.
type Check struct {
	Name    string   `json:"name"`
	Timeout Duration `json:"timeout"` // 0 only for a person, who may take any time
	Every   int      `json:"every,omitempty"`
	Quiet   bool     `json:"quiet,omitempty"`
	Dir     string   `json:"dir,omitempty"`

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

// A Kind is what a check asks, named by its key.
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

// Kind returns what the check asks.
func (c Check) Kind() Kind {
	switch {
	case c.File != "":
		return KindFile
	case c.URL != "":
		return KindURL
	case c.GitHub != "":
		return KindGitHub
	case c.CI != "":
		return KindCI
	case c.Judge != "":
		return KindJudge
	case c.Manual != "":
		return KindManual
	default:
		return KindRun
	}
}

// Path returns the file that a file check asks for, from the repository's root.
func (c Check) Path() string { return path.Join(c.Dir, c.File) }

// Local reports whether the check is made in a checkout of the commit.
func (c Check) Local() bool {
	return c.Kind() == KindRun || c.Kind() == KindFile || c.Kind() == KindURL
}

// External reports whether the check's answer can change while the commit does not.
func (c Check) External() bool { return c.Kind() == KindGitHub || c.Kind() == KindURL && c.Serve == "" }

// OpenEnded reports whether the check is a metric with no target.
func (c Check) OpenEnded() bool { return c.Metric != nil && c.Metric.Target == nil }

const (
	nameWidth      = 80
	defaultSamples = 3
)

var defaultTimeouts = map[Kind]time.Duration{
	KindRun: 10 * time.Minute, KindFile: time.Minute, KindURL: time.Minute, KindGitHub: time.Minute,
	KindCI: time.Hour, KindJudge: 10 * time.Minute,
}

func (c Check) resolved(executor Agent) Check {
	c.Timeout = cmp.Or(c.Timeout, Duration(defaultTimeouts[c.Kind()]))
	if c.Kind() == KindRun && len(c.PassExit) == 0 {
		c.PassExit = []int{0}
	}
	if c.Kind() == KindJudge {
		c.Agent = c.Agent.Or(executor).resolved()
	}
	return c
}

func (c Check) defaultName() string {
	switch kind := c.Kind(); {
	case c.Quiet:
		// The agent is told the name, and the command may give the answer away.
		return "quiet check"
	case kind == KindRun:
		return Headline(c.Run, nameWidth)
	default:
		return Headline(string(kind)+": "+cmp.Or(c.File, c.URL, c.GitHub, c.CI, c.Judge, c.Manual), nameWidth)
	}
}
