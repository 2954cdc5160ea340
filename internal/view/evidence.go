package view

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// An EvidenceSummary is a result's evidence as programs read it. No list is null.
type EvidenceSummary struct {
	Grade    verdict.Grade   `json:"grade"`
	Fixed    []string        `json:"fixed"`
	Added    []string        `json:"added"`
	Untested []string        `json:"untested"`
	Allowed  []string        `json:"allowed"`
	Doubts   []verdict.Doubt `json:"doubts"`
	Notes    []string        `json:"notes"`
}

// SummarizeEvidence returns nil for a verdict that has no evidence.
func SummarizeEvidence(v verdict.Verdict) *EvidenceSummary {
	e := v.Evidence
	if e == nil {
		return nil
	}
	list := func(items []string) []string { return append([]string{}, items...) }
	return &EvidenceSummary{e.Grade, list(e.Fixed), list(e.Added), list(e.Untested), list(e.Allowed), append([]verdict.Doubt{}, e.Doubts...), list(e.Notes)}
}

var grades = map[verdict.Grade]string{
	verdict.Proven:   "what failed without the change passes with it",
	verdict.Unproven: "the checks pass, but nothing shows that they depend on the change",
	verdict.Doubtful: "the checks may pass for the wrong reason",
}

// maxShown is how many entries of each list of the evidence are shown.
const maxShown = 5

// evidenceLines returns a line for each finding, with the doubts first.
func (code style) evidenceLines(e verdict.Evidence) (lines []string) {
	for _, d := range e.Doubts[:min(len(e.Doubts), maxShown)] {
		lines = append(lines, "Doubt: "+code.doubt(d))
	}
	if more := len(e.Doubts) - maxShown; more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more doubts, which the JSON has.", more))
	}
	list := func(title string, items []string) {
		if len(items) > 0 {
			lines = append(lines, title+": "+code.list(items, maxShown, len(items)))
		}
	}
	list("Failed before, and passes now", e.Fixed)
	list("New, and fails without the change", e.Added)
	list("Tests changed, as `allow` permits", e.Allowed)
	list("Untested, as every check passes without it", e.Untested)
	for _, note := range e.Notes[:min(len(e.Notes), maxShown)] {
		lines = append(lines, code.sentence(note))
	}
	if more := len(e.Notes) - maxShown; more > 0 {
		lines = append(lines, "And "+Count(more, "more note")+", which the log has.")
	}
	return lines
}

func (code style) doubt(d verdict.Doubt) string {
	if len(d.Paths) == 0 {
		return code.sentence(d.Text)
	}
	return code.sentence(strings.TrimSuffix(d.Text, ".")) + ": " + code.list(d.Paths, maxShown, len(d.Paths))
}

// sentence shows a sentence that quotes names in backticks.
func (code style) sentence(text string) string {
	const limit = 400
	if code("") == "" {
		return markdown.OneLine(text, limit)
	}
	return markdown.Sentence(text, limit)
}

// Evidence shows a verdict's evidence in Markdown, or returns "".
func Evidence(v verdict.Verdict) string {
	if v.Evidence == nil {
		return ""
	}
	text := fmt.Sprintf("**Evidence: %s**; %s.\n", v.Grade(), grades[v.Grade()])
	for _, line := range style(markdown.Code).evidenceLines(*v.Evidence) {
		text += "\n- " + line
	}
	return text
}

// EvidenceText shows a verdict's evidence in a terminal, or returns "".
func EvidenceText(v verdict.Verdict) string {
	if v.Evidence == nil {
		return ""
	}
	text := fmt.Sprintf("Evidence: %s; %s.\n", v.Grade(), grades[v.Grade()])
	for _, line := range style(plain).evidenceLines(*v.Evidence) {
		text += "  - " + line + "\n"
	}
	return text
}

// resultOf returns the verdict whose evidence a report shows. The best commit may have failed a judge or CI since its probes.
func resultOf(s loop.State) verdict.Verdict {
	if v := s.BestVerdict(); s.Forced == nil && (v.NoFailures() || v.FailsOnlyOriginalTests()) {
		return v
	}
	return verdict.Verdict{}
}

// reviewerSaid returns what came of the reviewer on a trial: a sentence, and the reviewer's own words or the cause of its silence.
func reviewerSaid(t *loop.Trial) (sentence, words string) {
	switch {
	case t == nil || len(t.Reviews) == 0:
		return "", ""
	case t.Objected():
		return "The reviewer objects:", t.Opinion().Reason
	case t.Opinion() != nil:
		return "The reviewer has no objection:", t.Opinion().Reason
	default:
		return "The reviewer gave no answer that could be used:", t.Reviews[len(t.Reviews)-1].Failed
	}
}

// review shows the reviewer's answer on a trial in Markdown, or returns "".
func review(t *loop.Trial, limit int) string {
	sentence, words := reviewerSaid(t)
	if words == "" {
		return strings.Replace(sentence, ":", ".", 1)
	}
	return sentence + "\n\n" + markdown.Block(words, limit)
}

// whyReview says why the best work waits for a person.
func whyReview(s loop.State) string {
	switch best := s.Best(); {
	case best.Verdict.FailsOnlyOriginalTests():
		return "The checks pass only with the agent's changes to the tests, which a person has to accept."
	case best.Verdict.Grade() == verdict.Doubtful && best.AcceptedBy == "":
		return "The checks pass, but perhaps for the wrong reason. Only a person can clear a doubt."
	case best.Objected():
		return "The checks pass, but the reviewer objects, and another attempt will not settle that. A person has to decide."
	case s.Unreviewed() && len(best.Reviews) == 0:
		return "The checks pass, but nothing is left of the limits to pay the reviewer. A person has to read the change."
	case s.Unreviewed():
		return "The checks pass, but the reviewer could not answer. A person has to read the change."
	case s.Def.Has(spec.KindManual):
		return "The other checks pass."
	default:
		return "The checks pass, but they passed before the work too, so they prove nothing about the goal. A person has to accept the change."
	}
}

// Flakes says in Markdown which checks fail only sometimes on the starting commit, or returns "".
func Flakes(s loop.State) string {
	if s.Baseline == nil {
		return ""
	}
	var sentences []string
	for _, r := range s.Baseline.Results {
		if f := r.Flake; f != nil {
			sentences = append(sentences, fmt.Sprintf("The check %s is flaky: it failed %d of %d runs on the starting commit, so a result must pass it %d times in a row.",
				markdown.Code(r.Name), f.Failures, f.Runs, f.CleanRuns()))
		}
	}
	return strings.Join(sentences, " ")
}
