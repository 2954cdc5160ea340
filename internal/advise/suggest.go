package advise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/lazy"
	"github.com/looptick/looptick/internal/scaffold"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/view"
)

// Pins are the parts of a suggestion that a person has settled, as typed.
type Pins struct {
	Verify   []string
	Attempts string
}

// A Source says who wrote a suggestion.
type Source string

// The sources.
const (
	FromTemplate Source = "template"
	FromModel    Source = "model"
)

// A Suggestion is a valid definition for a task.
type Suggestion struct {
	Config   string `json:"config"` // YAML
	Source   Source `json:"source"`
	Template string `json:"template"` // the nearest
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
		edits = nil // they are about its checks
	}
	// Checks that were not written for the task may pass before any work.
	if (nearest.Name == scaffold.DefaultTemplate || len(pins.Verify) > 0) && !redChecks.MatchString(task) {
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
	s.Consultation = consult(ctx, a, "suggest", question, func(answer string) error {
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

// The templates by the words that call for them. The first that fits is taken.
var leanings = []struct {
	template string
	words    *lazy.Regexp
}{
	{"triage", words(`triage|label (\w+ ){0,2}issues`)},
	{"dependency-update", words(`(updat|upgrad|bump|refresh)\w* (\S+ ){0,3}(dependenc\w+|deps|packages|modules)|(dependenc\w+|deps) (\w+ )?(up to date|updates?|current)`)},
	{scaffold.DefaultTemplate, redChecks},
	{"optimise-metric", words(`faster|speed up|optimi[sz]e|latency|throughput|allocations|(bundle|binary|image) size|memory us\w+|shrink`)},
	{"judge-picture", words(`screenshots?|layout|responsive|dark mode|\d+ ?px`)},
	{"code-audit-bugfix", words(`audit|(find|hunt|look for) (\w+ ){0,2}bugs?`)},
	{"refactor-with-tests", words(`refactor\w*|simplif\w+|restructure|extract|split|clean up|deduplicate|rename|migrate|convert`)},
	{"plan-execute", words(`implement|design|build an?|add support|feature|port`)},
}

// redChecks is a task that is done when the tests pass.
var redChecks = words(`(failing|broken|red) (\w+ )?(tests?|build|suite|checks?|ci)|(make|get) (\S+ ){0,4}(tests?|suite|build|checks?|ci) (\S+ ){0,4}(pass|green)|fix the (tests?|build)`)

func nearestTemplate(task string) scaffold.Template {
	name := scaffold.DefaultTemplate
	for _, l := range slices.Backward(leanings) {
		if l.words.MatchString(task) {
			name = l.template
		}
	}
	t, _ := scaffold.FindTemplate(name) // a test tries each name
	return t
}

// fill fits a template to a task and a repository, and says what is left to edit.
func fill(t scaffold.Template, task string, repo Repository) (def spec.Definition, edits []string) {
	setup, verify := repo.commands()
	def = t.Definition(setup, verify)
	if !t.RunsTests() {
		// Its goal says how such work is done.
		def.Criteria = append([]string{def.Goal}, def.Criteria...)
		edits = append(edits, t.Instructions())
	} else if len(verify) == 0 {
		edits = append(edits, "No test command was found. Add yours under `verify`, or pin it with `--verify`.")
	}
	if len(def.Verify) == 0 {
		def.Verify = []spec.Check{{Manual: "Is the goal met?"}}
	}
	for _, edit := range scaffold.Edits(t.Text()) {
		if _, what, _ := strings.Cut(edit, ": "); strings.HasPrefix(what, "a command") {
			edits = append(edits, fmt.Sprintf("Write `%s`: %s.", def.Protect[0], what))
		}
	}
	def.Goal, def.Agent, def.On = task, repo.agent(), triggers(task)
	if def.Agent.Run != "" && t.RunsTests() {
		def.Env = repo.Usual.Env
	}
	return withJudges(def), edits
}

// withJudges fits the judges to the executor. A command cannot judge its own work, so a person does.
func withJudges(def spec.Definition) spec.Definition {
	def.Verify = slices.Clone(def.Verify)
	for i, c := range def.Verify {
		switch {
		case c.Kind() != spec.KindJudge:
		case !def.Agent.Named():
			def.Verify[i] = spec.Check{Name: c.Name, Manual: c.Judge}
		case c.Agent.Use == def.Agent.Use:
			def.Verify[i].Agent = spec.Agent{Use: c.Agent.Use, Model: c.Agent.Model}
		default:
			def.Verify[i].Agent = spec.Agent{}
		}
	}
	return def
}

var weekdays = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}

// triggers gives a loop none, unless its task says when it recurs.
func triggers(task string) spec.Triggers {
	said, cron := strings.ToLower(clock.FindString(task)), "17 3 * * *"
	switch day := slices.IndexFunc(weekdays, func(d string) bool { return strings.Contains(said, d) }); {
	case said == "" || said == "whenever" || strings.HasSuffix(said, "release"):
		return spec.Triggers{}
	case strings.HasSuffix(said, "push"):
		return spec.Triggers{Push: &spec.Push{}}
	case day >= 0:
		cron = fmt.Sprintf("17 3 * * %d", day)
	case strings.Contains(said, "weekday"):
		cron = "17 3 * * 1-5"
	case strings.Contains(said, "week"):
		cron = "17 3 * * 1"
	case strings.Contains(said, "month"):
		cron = "17 3 1 * *"
	case strings.Contains(said, "hour"):
		cron = "17 * * * *"
	}
	return spec.Triggers{Schedule: []spec.Schedule{{Cron: cron}}}
}

// The most that a model may grant.
const (
	mostAttempts          = 10
	mostCost     spec.USD = 25
)

var fencedBlock = lazy.MustCompile("(?ms)^```[a-z]*[ \r]*\n(.*?)^```[ \r]*$")

// readDefinition takes from an answer what a model may choose. It has no say in
// who works, which variables they get, or what is freed from the guard.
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
	def.Limits.Attempts, def.Limits.Cost, def.Limits.Then = min(said.Limits.Attempts, mostAttempts), min(said.Limits.Cost, mostCost), said.Limits.Then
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
