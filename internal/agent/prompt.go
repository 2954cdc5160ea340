package agent

import (
	"embed"
	"strings"
	"text/template"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

//go:embed *.md.tmpl
var templateFiles embed.FS

// promptEvidence bounds each account of a failure in a prompt.
const promptEvidence = 10 << 10

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"code":     view.Code,
	"outcome":  view.Outcome,
	"demand":   view.Demand,
	"measured": view.Measured,
	"fenced":   func(text string) string { return strings.TrimSpace(view.Block(text, len(text))) },
	"evidence": func(v loop.Verdict) string { return view.Evidence(v, promptEvidence) },
}).ParseFS(templateFiles, "*.md.tmpl"))

// A Document is a file that the definition lists under context.
type Document struct {
	Path string
	Text string // "" when the agent has to open it for itself
}

// Prompt returns what the agent is told for the run's next attempt. history is
// the path of the history file.
func Prompt(s loop.State, context []Document, history string) (string, error) {
	data := struct {
		loop.State
		Number  int
		Context []Document
		History string
		CostCap spec.USD
		TimeCap spec.Duration
	}{State: s.ForAgent(), Number: s.Attempts + 1, Context: context, History: history}
	data.CostCap, data.TimeCap = s.Caps()
	var b strings.Builder
	err := templates.ExecuteTemplate(&b, "prompt.md.tmpl", data)
	return b.String(), err
}

// A Case is what a judge is shown. It has no place for the executor's own account.
type Case struct {
	Def      spec.Definition
	Origin   loop.Origin
	Check    spec.Check
	Results  []loop.Result
	Diff     string
	Cut      bool     // the diff is only its start
	Paths    []string // that changed
	Pictures []string
	// Malformed is what was wrong with the judge's first answer, when it is asked again.
	Malformed string
}

// Prompt returns what the judge is told.
func (c Case) Prompt() (string, error) {
	var b strings.Builder
	err := templates.ExecuteTemplate(&b, "judge.md.tmpl", c)
	return b.String(), err
}
