package session

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/markdown"
)

//go:embed *.md.tmpl
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"fenced": markdown.Fenced}).ParseFS(promptFiles, "*.md.tmpl"))
})

// stepPrompt returns the agent's prompt for the next step of st. The history in it comes from own,
// which is st itself or one of its inner loops.
func stepPrompt(st, own *journal.State, guidance string, left int) (string, error) {
	const turns = 5
	data := struct {
		*journal.State
		Guidance, History, Latest string
		StepsLeft                 int
	}{State: st, Guidance: guidance, History: history(own, turns, latestTurnBytes), StepsLeft: left}
	if own.ID != st.ID && st.Last != nil {
		data.Latest = verifierFeedback(*st.Last)
	}
	var b strings.Builder
	err := prompts().ExecuteTemplate(&b, "step.md.tmpl", data)
	return b.String(), err
}
