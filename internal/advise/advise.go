// Package advise says whether a task suits a loop, drafts definitions, finds
// chores, and says how a run is going. Rules give each of those answers, and a
// model may add to it. It also puts a hosted loop's questions to a model. Nothing
// here starts a run, or runs what a model wrote.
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

// A Model answers a prompt. The spend is valid with an error too.
type Model interface {
	Ask(ctx context.Context, prompt string) (answer string, spend verdict.Spend, err error)
}

// An Adviser gives advice. Its zero value does so by rule alone.
type Adviser struct {
	Model Model
	// Absent says how to get a model's part, where there is no Model.
	Absent  string
	Secrets secret.Set
}

// Calls is the most calls of a model that one piece of advice takes.
const Calls = 2

// A Consultation is what a model's part in a result came to.
type Consultation struct {
	// Cost is nil if a model was asked, and reported none.
	Cost      *spec.USD `json:"cost_usd"`
	CostKnown bool      `json:"cost_known"`
	Notes     []string  `json:"notes,omitempty"`

	calls int
	spend verdict.Spend
	err   error // why a model that was asked had no part
}

func free() Consultation { return Consultation{Cost: new(spec.USD(0)), CostKnown: true} }

func reported(spend verdict.Spend) (cost *spec.USD, known bool) {
	if spend.Unknown > 0 && spend.Reported == 0 {
		return nil, false
	}
	return &spend.Reported, spend.Unknown == 0
}

// Remarks are the notes, and what was spent.
func (c Consultation) Remarks() []string {
	if c.calls == 0 {
		return c.Notes
	}
	return append(slices.Clip(c.Notes), fmt.Sprintf("Cost of this advice: %s, in %s.", view.Cost(c.spend), view.Count(c.calls, "call")))
}

// Spend is what the model's part cost.
func (c Consultation) Spend() verdict.Spend { return c.spend }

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

// consult puts a prompt to the model, and gives take its answer. If take says
// what is wrong with that, the model is told, and asked once more.
func consult[T any](ctx context.Context, a Adviser, name string, data T, take func(answer string) error) Consultation {
	c := free()
	if a.Model == nil {
		if a.Absent != "" {
			c.Notes = []string{a.Absent}
		}
		return c
	}
	var prompt strings.Builder
	err := prompts().ExecuteTemplate(&prompt, name+".md.tmpl", data)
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
		prompt.WriteString("\n# Your last answer could not be used\n\n" + markdown.Block(a.clean(wrong.Error(), 1000), 1000) + "\nAnswer again, in the form that is asked for.\n")
	}
	c.err = errors.New(strings.TrimSuffix(a.clean(err.Error(), 600), "."))
	c.Notes = []string{"This is by rule alone: " + c.err.Error() + "."}
	return c
}

var errNotJSON = errors.New("it is not the JSON object that was asked for")

// clean is for each text that is taken out of an answer, since JSON can spell a secret in escapes.
func (a Adviser) clean(text string, limit int) string {
	return strings.TrimSpace(output.Cut(a.Secrets.Redact(text), limit))
}

func (a Adviser) cleanAll(texts []string) (kept []string) {
	for _, text := range texts {
		if text = a.clean(text, 400); text != "" && len(kept) < 10 {
			kept = append(kept, text)
		}
	}
	return kept
}

// maxTask bounds a task, which is quoted in prompts and comments.
const maxTask = 8000

func (a Adviser) task(text string) (string, error) {
	switch task := a.clean(strings.TrimPrefix(text, "\ufeff"), math.MaxInt); {
	case task == "":
		return "", errors.New("the task is empty; say in a sentence what is to be done")
	case len(task) > maxTask:
		return "", fmt.Errorf("the task is longer than %d bytes; shorten it, and leave the details in a file that it names", maxTask)
	default:
		return task, nil
	}
}
