package agent

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

//go:embed prompt.md.tmpl
var promptText string

// promptEvidence bounds each account of a failure in a prompt.
const promptEvidence = 10 << 10

var promptTemplate = template.Must(template.New("prompt").Funcs(template.FuncMap{
	"code":     view.Code,
	"outcome":  view.Outcome,
	"fenced":   func(text string) string { return strings.TrimSpace(view.Block(text, len(text))) },
	"evidence": func(v loop.Verdict) string { return view.Evidence(v, promptEvidence) },
}).Parse(promptText))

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
	}{State: s, Number: s.Attempts + 1, Context: context, History: history}
	data.CostCap, data.TimeCap = s.Caps()
	var b strings.Builder
	err := promptTemplate.Execute(&b, data)
	return b.String(), err
}
