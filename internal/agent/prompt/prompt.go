// Package prompt writes what an agent is told of a run, and reads the notes that agents write for it.
package prompt

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/view"
)

//go:embed *.md.tmpl
var templateFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"code":     markdown.Code,
		"outcome":  view.Outcome,
		"measured": view.Measured,
		"place":    view.Place,
		"title":    func(s loop.State) string { return view.Brief(s, s.Updated) },
		"memory":   view.Memory,
		"failures": view.Failures,
		"flakes":   view.Flakes,
		"rounds":   view.Rounds,
		"children": view.Histories,
		"next":     func(n int) int { return n + 1 },
		"previous": func(n int) int { return n - 1 },
		"fenced":   markdown.Fenced,
		"issue":    func(o loop.Origin) string { return IssueOf(o).Section() },
		"opening":  func(text string, limit int) string { return strings.TrimSpace(view.Opening(text, limit)) },
	}).ParseFS(templateFiles, "*.md.tmpl"))
})

// A Brief is what an agent is told of a run, for an attempt or for a note.
type Brief struct {
	loop.State
	Context []agent.Document
	History string // the path of the history file
	Files   string // the path of the folder with earlier diffs and the checks' output, if it has any
	Role    string // the text of a role that the team wrote
	// Proposed are the lessons that earlier runs have proposed.
	Proposed    []string
	ChildStates []loop.State
	Convention  Convention
}

// maxRecord bounds the part of a prompt that agents and checks have written. With our own words and the lessons, a
// prompt then adds under 32 KB to people's text.
const maxRecord = 22 << 10

// A sheet is a brief as the templates get it.
type sheet struct {
	Brief
	Work    loop.Work
	CostCap spec.USD
	TimeCap spec.Duration
	Record  string
	shrink  int // divides every part's size, and grows until the record fits
}

// Room returns the bytes for a part whose full allowance is so many KB.
func (s sheet) Room(kb int) int { return kb << 10 / s.shrink }

// Prompt returns what the agent is told for the work under the lease, or else for the next attempt.
func (b Brief) Prompt() (prompt string, err error) {
	s := sheet{Brief: b, Work: loop.Attempt}
	if b.Lease != nil {
		s.Work = b.Lease.Work
	}
	s.CostCap, s.TimeCap = b.Caps()
	s.Proposed = b.Proposed[max(0, len(b.Proposed)-maxProposed):]
	for s.shrink = 1; s.shrink <= 8; s.shrink++ {
		if s.Record, err = render("record.md.tmpl", s); len(s.Record) <= maxRecord || err != nil {
			break
		}
	}
	if err != nil {
		return "", err
	}
	if s.Record = strings.TrimSpace(output.Cut(s.withShortNames(s.Record), maxRecord)); s.Work.Consults() {
		return render("consult.md.tmpl", s)
	}
	return render("prompt.md.tmpl", s)
}

// maxProposed is how many earlier proposals a model is shown, so that it does not reword them.
const maxProposed = 40

func render(name string, data sheet) (string, error) {
	var b strings.Builder
	err := templates().ExecuteTemplate(&b, name, data)
	return b.String(), err
}

// IssueOf returns the issue that a run is to resolve, or the zero Issue.
func IssueOf(o loop.Origin) agent.Issue {
	return agent.Issue{Number: o.Issue, Title: o.Title, Text: o.Text}
}
