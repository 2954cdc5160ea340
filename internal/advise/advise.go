// Package advise says whether a task suits a loop, drafts definitions, finds recurring chores, and
// says how a run is going. Fixed rules give each answer, and a model may add to it. Nothing here
// starts a run, or runs what a model wrote.
package advise

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/view"
)

// A Model answers a prompt. The spend is valid even with an error.
type Model interface {
	Ask(ctx context.Context, prompt string) (answer string, spend verdict.Spend, err error)
}

// An Adviser gives advice. Its zero value does so by rule alone.
type Adviser struct {
	Model Model
	// Absent is the note to show if Model is nil. It tells the person how to provide one.
	Absent  string
	Secrets secret.Set
}

// Calls is the most times that a model is called for one piece of advice.
const Calls = 2

// A Consultation reports what asking a model cost, with notes for the person.
type Consultation struct {
	// Cost is nil if a model was asked, and reported none.
	Cost      *spec.USD `json:"cost_usd"`
	CostKnown bool      `json:"cost_known"`
	Notes     []string  `json:"notes,omitempty"`

	calls int
	spend verdict.Spend
	err   error // why the model gave no usable answer
}

func noCost() Consultation { return Consultation{Cost: new(spec.USD(0)), CostKnown: true} }

func reported(spend verdict.Spend) (cost *spec.USD, known bool) {
	if !spend.Known() && spend.Reported == 0 {
		return nil, false
	}
	return &spend.Reported, spend.Known()
}

// Remarks returns the notes, followed by the cost if a model was called.
func (c Consultation) Remarks() []string {
	if c.calls == 0 {
		return c.Notes
	}
	return append(slices.Clip(c.Notes), fmt.Sprintf("Cost of this advice: %s, in %s.", view.Cost(c.spend), view.Count(c.calls, "call")))
}

// Spend returns what the calls to the model cost.
func (c Consultation) Spend() verdict.Spend { return c.spend }

// Err says why the model gave no usable answer. It is nil if no model was asked.
func (c Consultation) Err() error { return c.err }

func (c Consultation) show(s *view.Sheet) *view.Sheet {
	for _, remark := range c.Remarks() {
		s.Say(remark)
	}
	return s
}

//go:embed *.md.tmpl
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"fenced": markdown.Fenced}).ParseFS(promptFiles, "*.md.tmpl"))
})

// Consult renders a prompt from data, asks the model, and passes its answer to take.
// If take returns an error, the model is shown that error and asked once more.
func (a Adviser) Consult(ctx context.Context, from *template.Template, data any, take func(answer string) error) Consultation {
	c := noCost()
	if a.Model == nil {
		if a.Absent != "" {
			c.Notes = []string{a.Absent}
		}
		return c
	}
	var prompt strings.Builder
	err := from.Execute(&prompt, data)
	for err == nil {
		var answer string
		var spend verdict.Spend
		answer, spend, err = a.Model.Ask(ctx, prompt.String())
		if err == nil || spend != (verdict.Spend{}) {
			c.calls, c.spend = c.calls+1, c.spend.Plus(spend)
			c.Cost, c.CostKnown = reported(c.spend)
		}
		if err != nil {
			break
		}
		wrong := take(answer)
		if wrong == nil {
			return c
		}
		if c.calls == Calls {
			err = fmt.Errorf("the model's answer was malformed twice: %w", wrong)
		}
		prompt.WriteString("\n# Your last answer could not be used\n\n" + markdown.Block(a.Clean(wrong.Error(), 1000), 1000) + "\nAnswer again, in the form that is asked for.\n")
	}
	c.err = errors.New(strings.TrimSuffix(a.Clean(err.Error(), 600), "."))
	c.Notes = []string{"This is by rule alone: " + c.err.Error() + "."}
	return c
}

// ErrNotJSON tells a model that its answer could not be decoded.
var ErrNotJSON = errors.New("it is not the JSON object that was asked for")

// Clean redacts and shortens a text. Call it on each string decoded from an answer, because JSON
// escapes can hide a secret from earlier redaction.
func (a Adviser) Clean(text string, limit int) string {
	return strings.TrimSpace(output.Cut(a.Secrets.Redact(text), limit))
}

func (a Adviser) cleanAll(texts []string) (kept []string) {
	for _, text := range texts {
		if text = a.Clean(text, 400); text != "" && len(kept) < 10 {
			kept = append(kept, text)
		}
	}
	return kept
}

// MaxTask bounds a task, which is quoted in prompts and comments.
const MaxTask = 8000

func (a Adviser) task(text string) (string, error) {
	switch task := a.Clean(strings.TrimPrefix(text, "\ufeff"), math.MaxInt); {
	case task == "":
		return "", errors.New("the task is empty; say in a sentence what is to be done")
	case len(task) > MaxTask:
		return "", fmt.Errorf("the task is longer than %d bytes; shorten it, and leave the details in a file that it names", MaxTask)
	default:
		return task, nil
	}
}
