package advise

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file drafts a definition by rule, from the words of a task.

// templateKeywords pairs each template with the words that select it. The first match wins.
var templateKeywords = []struct {
	template string
	words    *lazyregexp.Regexp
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

// redChecks matches a task that is done when the tests pass.
var redChecks = words(`(failing|broken|red) (\w+ )?(tests?|build|suite|checks?|ci)|(make|get) (\S+ ){0,4}(tests?|suite|build|checks?|ci) (\S+ ){0,4}(pass|green)|fix the (tests?|build)`)

func nearestTemplate(task string) scaffold.Template {
	name := scaffold.DefaultTemplate
	for _, l := range templateKeywords {
		if l.words.MatchString(task) {
			name = l.template
			break
		}
	}
	if isMigration(task) && name != "dependency-update" {
		name = "migrate-files"
	}
	t, _ := scaffold.FindTemplate(name) // a test checks that every name exists
	return t
}

// fill adapts a template to a task and a repository, and lists what a person must still edit.
func fill(t scaffold.Template, task string, repo Repository) (def spec.Definition, edits []string) {
	setup, verify := repo.commands()
	def = t.Definition(setup, verify)
	if !t.RunsTests() {
		// The template's goal describes the method, so it is kept as a criterion.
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
	if def.IsCampaign() {
		def.Each.Files, def.Protect = spec.Globs{filesIn(task)}, spec.Globs{"migrated.sh"}
		def.Verify[len(def.Verify)-1].Run = `sh migrated.sh "$LOOPTICK_ITEM"`
		edits = append(edits, "Write `migrated.sh`: a command that fails until the file in its first argument is done.",
			"See that `each.files` matches the files to change, and then try a few with `looptick run NAME --sample 3`.")
	}
	def.Goal, def.Agent, def.On = task, repo.agent(), triggers(task)
	if def.Agent.Run != "" && t.RunsTests() {
		def.Env = repo.Usual.Env
	}
	return withJudges(def), edits
}

var (
	patternInTask = lazyregexp.MustCompile(`[\w./-]*\*[\w./*-]*\w`)
	folderInTask  = lazyregexp.MustCompile(`\b(?:under|in|below) \x60?(\w[\w.-]*/(?:[\w.-]*[\w/])*)`)
	// sourceKinds has the extension of each language. The first that a task names is the one that it starts from.
	sourceKinds = map[string]string{
		"python": "py", "javascript": "js", "typescript": "ts", "java": "java", "kotlin": "kt", "ruby": "rb", "php": "php", "rust": "rs", "golang": "go", "css": "css",
	}
)

// filesIn returns a pattern for the files that a task's wording points to.
func filesIn(task string) string {
	if pattern := patternInTask.FindString(task); strings.Contains(pattern, "/") {
		return pattern
	} else if pattern != "" {
		return "**/" + pattern
	}
	folder, name := "", "*"
	if found := folderInTask.FindStringSubmatch(task); found != nil {
		folder = found[1]
	}
	for _, word := range slices.Backward(strings.FieldsFunc(strings.ToLower(task), func(r rune) bool { return !unicode.IsLetter(r) })) {
		if kind, ok := sourceKinds[word]; ok {
			name = "*." + kind
		}
	}
	return path.Join(folder, "**", name)
}

// withJudges adapts the judge checks to the definition's agent. A custom command may not judge its own
// work, so its judge checks become manual ones.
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

// triggers returns the schedule or push trigger that a task's wording asks for, if any.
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
