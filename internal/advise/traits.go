package advise

import (
	"fmt"
	"math"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A sign is a wording that raises or lowers a trait's score.
type sign struct {
	weight  float64
	meaning string
	words   *lazyregexp.Regexp
}

func words(pattern string) *lazyregexp.Regexp {
	return lazyregexp.MustCompile(`(?i)\b(?:` + pattern + `)\b`)
}

// These patterns match the wordings that the traits are scored by.
var (
	checkers = words(`tests?|test ?suites?|suites?|specs?|lint\w*|\w+lint|type[- ]?check\w*|compil\w+|builds?|ci|pipeline|benchmarks?|coverage|` +
		`warnings?|errors|fuzz\w*|golden|snapshots?|pytest|jest|vitest|mypy|pyright|tsc|clippy|ruff|rubocop|vet|audit|vulnerabilit\w+|cves?`)
	failing  = words(`fail\w*|red|broken|breaks?|flak\w+|crash\w*|panics?|regress\w+|no longer|times? out`)
	endState = words(`until|pass(es|ing)?|green|exits? 0|match(es)?|to zero|none|no (more )?(errors|warnings|failures)|(stays?|is|are) clean|succeeds?`)
	target   = words(`(under|below|above|over|to|by|at least|at most|less than|within) \d[\d.,]*( ?(%|[a-z]+))?`)
	measured = words(`latency|throughput|coverage|memory|allocations?|size|bundle|p\d\d|benchmarks?|faster|speed up|score|start-?up time|accuracy`)
	many     = words(`all|every|each|remaining|across|throughout|dozens|hundreds|(\d{2,}|[3-9]) (\w+ )?[a-z]{3,}s`)
	// perFile is a step that applies to each of many files.
	perFile = words(`((all|every|each|remaining|dozens|hundreds|thousands|\d[\d,]+)( \S+){0,4}? (files?|modules?|components?|classes|packages|call ?sites|templates|controllers|handlers|endpoints))|` +
		`(file|module) by (file|module)|one (file|module) at a time|(across|throughout) the (code ?base|repo\w*)`)
	sameChange = words(`migrat\w+|convert\w*|port|rewrite|replace|switch|move|rename|moderni[sz]e|annotate|codemod|upgrade|remove|add (\S+ ){0,2}(types?|hints|annotations|docstrings|headers?)`)
	rework     = words(`migrat\w+|convert|port|upgrade|refactor|rewrite|implement|optimi[sz]e|replace|debug|find the cause|triage|repair`)
	clock      = words(`(every|each) (night|day|morning|week|month|hour|(mon|tues|wednes|thurs|fri|satur|sun|week)day|push|release)|nightly|daily|weekly|monthly|hourly|whenever`)
	small      = words(`typos?|rename|bump|one[- ]line(r)?|a comment|tag the|(add|create|delete|remove) (an?|the|one) (\S+ ){0,2}(file|line|comment|flag|field|test)|change the \w+`)
	question   = lazyregexp.MustCompile(`(?i)^(should|why|what|which|how|who|where|is|are|does|explain|describe|summari[sz]e|review|compare|list)\b|\b(tell me|opinion|decide|brainstorm|pros and cons)\b`)
	taste      = words(`better|nicer?|modern|beautiful|elegant|cleaner|feels?|likes?|polish\w*|catch(y|iest)|intuitive|engaging|blog|essay|announc\w+|redesign|perfect`)
	endless    = words(`forever|whatever we|in the future|as (much|good|fast) as possible|keep improving|everything|whole architecture`)
	outside    = words(`production (database|data|servers?|cluster)|(to|in|on) prod(uction)?|deploy|e-?mail the|rotate|publish|customers?|revenue|sales|hire|negotiate`)
)

// isMigration reports whether a task makes one change in each of many files, and so suits a campaign.
func isMigration(task string) bool {
	return perFile.MatchString(task) && sameChange.MatchString(task) && !question.MatchString(task) && !outside.MatchString(task) && !taste.MatchString(task)
}

// A trait is one of the four things that make a task suit a loop.
type trait struct {
	start  float64
	noSign string // the explanation if no sign matches
	signs  []sign
}

var (
	longevity = trait{0.3, "nothing shows that it takes more than one attempt", []sign{
		{0.3, "it has many parts", many},
		{0.3, "such work seldom succeeds at once", rework},
		{0.3, "a cause has to be found", failing},
		{0.3, "a number has to be moved", measured},
		{0.2, "it works towards a state", endState},
		{0.2, "it comes back", clock},
		{-0.3, "it is one small edit", small},
		{-0.4, "it wants an answer, not a change", question},
	}}
	verifiable = trait{0.2, "it names nothing that a check could test", []sign{
		{0.4, "a program can check it", checkers},
		{0.3, "a failure can be reproduced", failing},
		{0.3, "it can be measured", measured},
		{0.2, "it says what success is", endState},
		{0.2, "the tests can serve as a safety net", rework},
		{-0.4, "it is a matter of taste", taste},
		{-0.5, "no check can test an answer", question},
		{-0.4, "its effect lies outside the repository", outside},
	}}
	repetitive = trait{0.2, "nothing in it repeats", []sign{
		{0.6, "it recurs", clock},
		{0.4, "the same step applies many times", many},
		{0.3, "it goes by trying and checking", failing},
		{0.3, "it goes by trying and measuring", measured},
		{0.2, "it goes on until something holds", endState},
		{-0.2, "it is done once", small},
	}}
	convergent = trait{0.5, "it names no end, but nothing keeps it from having one", []sign{
		{0.3, "it has an end", endState},
		{0.3, "it has a target", target},
		{0.2, "it ends when the failure does", failing},
		{-0.3, "opinions need not settle", taste},
		{-0.4, "it has no end", endless},
		{-0.4, "a wrong attempt cannot be thrown away", outside},
	}}
)

// of scores a task from 0 to 1, and says why.
func (t trait) of(task string) (score float64, why string) {
	score = t.start
	var found []string
	for _, s := range t.signs {
		if match := s.words.FindString(task); match != "" {
			score += s.weight
			found = append(found, fmt.Sprintf("%s (%q)", s.meaning, spec.Headline(match, 40)))
		}
	}
	if len(found) == 0 {
		return score, t.noSign
	}
	return hundredths(min(max(score, 0), 1)), strings.Join(found, "; ")
}

func hundredths(v float64) float64 { return math.Round(v*100) / 100 }
