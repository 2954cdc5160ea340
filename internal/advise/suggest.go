package advise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/view"
)

// Pins are the parts of a suggestion that a person has already chosen, as they were typed.
type Pins struct {
	Verify   []string
	Attempts string
}

// A Source says who wrote a suggestion.
type Source string

// These are the sources of a suggestion.
const (
	FromTemplate Source = "template"
	FromModel    Source = "model"
)

// A Suggestion is a valid definition for a task.
type Suggestion struct {
	Config   string `json:"config"` // YAML
	Source   Source `json:"source"`
	Template string `json:"template"` // the name of the closest template
	// Definition is Config, parsed.
	Definition spec.Definition `json:"-"`
	Consultation
}

// Suggest drafts a definition from the nearest template, and lets the model improve on it.
func (a Adviser) Suggest(ctx context.Context, task string, repo Repository, pins Pins) (Suggestion, error) {
	task, err := a.task(task)
	if err != nil {
		return Suggestion{}, err
	}
	nearest := nearestTemplate(task)
	draft, edits := fill(nearest, task, repo)
	if len(pins.Verify) > 0 && nearest.RunsTests() {
		edits = nil // the edits concern the template's checks, which the pins replace
	}
	// Checks that were not written for the task may pass before any work.
	if (nearest.Name == scaffold.DefaultTemplate || len(pins.Verify) > 0) && !draft.IsCampaign() && !redChecks.MatchString(task) {
		draft = draft.WithGoal(task)
	}
	s := Suggestion{Source: FromTemplate, Template: nearest.Name}
	if s.Config, s.Definition, err = a.finish(draft, pins); err != nil {
		return s, err
	}
	question := struct {
		Task, Draft string
		Pins        Pins
		Templates   []scaffold.Template
	}{task, s.Config, pins, scaffold.Templates()}
	s.Consultation = a.Consult(ctx, prompts().Lookup("suggest.md.tmpl"), question, func(answer string) error {
		def, err := readDefinition(answer, draft)
		if err != nil {
			return err
		}
		config, def, err := a.finish(def, pins)
		if err == nil {
			s.Config, s.Definition, s.Source = config, def, FromModel
			edits = []string{"A model wrote this, and none of it has been run. Read its commands before you use it."}
		}
		return err
	})
	s.Notes = append(edits, s.Notes...)
	return s, nil
}

// maxConfig keeps a definition readable, and within a comment.
const maxConfig = 20 << 10

// finish applies the pins, and returns a definition's text if that is valid.
func (a Adviser) finish(def spec.Definition, pins Pins) (string, spec.Definition, error) {
	def, err := spec.Inline{Verify: pins.Verify, Attempts: pins.Attempts}.Over(def)
	if err != nil {
		return "", def, err
	}
	config := scaffold.Write(def)
	if def, err = spec.Parse("definition", []byte(config)); err != nil {
		return "", def, err
	}
	switch missing := def.Missing(); {
	case len(missing) > 0:
		return "", def, fmt.Errorf("the definition has no %s", strings.Join(missing, " and no "))
	case len(config) > maxConfig:
		return "", def, errors.New("the definition is too long; move its commands into scripts")
	case a.Secrets.Redact(config) != config:
		return "", def, errors.New("the definition would hold a secret; name its variable instead")
	}
	return config, def, def.Contradiction()
}

// These values cap the limits in a definition that a model wrote.
const (
	maxAttempts          = 10
	maxCost     spec.USD = 25
)

var fencedBlock = lazyregexp.MustCompile("(?ms)^```[a-z]*[ \r]*\n(.*?)^```[ \r]*$")

// readDefinition takes from an answer only the keys that a model may choose. The model cannot set the
// agent, its environment variables, or exemptions from the guard.
func readDefinition(answer string, draft spec.Definition) (spec.Definition, error) {
	if blocks := fencedBlock.FindAllStringSubmatch(answer, -1); blocks != nil {
		answer = blocks[len(blocks)-1][1]
	}
	said, err := spec.Parse("answer", []byte(answer))
	if err != nil {
		return said, err
	} else if said.Goal == "" {
		return said, errors.New("the definition has no goal")
	}
	def := spec.Blank()
	def.Agent, def.Env = draft.Agent, draft.Env
	def.Goal, def.Criteria, def.Context, def.Setup, def.Verify = said.Goal, said.Criteria, said.Context, said.Setup, said.Verify
	def.WhenGreen, def.Protect, def.Only, def.On = cmp.Or(said.WhenGreen, draft.WhenGreen), said.Protect, said.Only, said.On
	if def.Each = draft.Each; draft.IsCampaign() && len(said.Each.Files) > 0 {
		def.Each.Files = said.Each.Files
	}
	def.Limits.Attempts, def.Limits.Cost, def.Limits.Then = min(said.Limits.Attempts, maxAttempts), min(said.Limits.Cost, maxCost), said.Limits.Then
	return withJudges(def), nil
}

// Sheet shows the suggestion to a person.
func (s Suggestion) Sheet() *view.Sheet {
	sheet := new(view.Sheet)
	sheet.Heading("A definition for the task")
	sheet.File(s.Config)
	sheet.Say(fmt.Sprintf("Nothing was started. Commit it as `%s/NAME.yml` on the default branch, and `/loop NAME` starts it.", spec.Dir))
	return s.show(sheet)
}
