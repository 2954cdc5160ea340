package session

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/view"
)

//go:embed step.md.tmpl
var stepTemplate string

// stepPrompt returns what the agent is told for a step of h. Its history is that of own: h, or an inner loop.
func stepPrompt(h, own *loop.Hosted, guidance string, left int) (string, error) {
	const turns = 5
	data := struct {
		*loop.Hosted
		Guidance, History, Latest string
		StepsLeft                 int
	}{Hosted: h, Guidance: guidance, History: view.HostedHistory(own, turns, view.LatestTurn), StepsLeft: left}
	if own.ID != h.ID && h.Last != nil {
		data.Latest = view.VerifierSaid(h.Last.Result)
	}
	t, err := template.New("").Funcs(template.FuncMap{"fenced": markdown.Fenced}).Parse(stepTemplate)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = t.Execute(&b, data)
	return b.String(), err
}
