package testreport

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	scriptWords = map[string]tally{
		"PASS": pass, "PASSED": pass, "pass": pass, "OK": pass, "ok": pass, "✓": pass, "✔": pass, "✅": pass,
		"FAIL": fail, "FAILED": fail, "fail": fail, "✗": fail, "✘": fail, "✖": fail, "❌": fail,
		"SKIP": skip, "SKIPPED": skip, "skip": skip,
	}
	scriptTotal = lazyregexp.MustCompile(`^(?:[A-Za-z]+: +)?\d+ (?:passed|tests?|failed),? +\d+ (?:passed|failed|failures?)(?:, \d+ [a-z]+)*\.?$`)
	// A name that contains a complaint or a value is a failure message, which a passing run would not print.
	steadyName = lazyregexp.MustCompile(`^[A-Za-z][\w./-]*(?: [A-Za-z][\w./-]*){0,5}$`)
	complaint  = lazyregexp.MustCompile(`(?i)\b(?:expected|got|want(?:ed)?|fail\w*|errors?|but|not?|cannot|missing|wrong|bad|broken|differs?|mismatch|unexpected|some|tests|checks|see)\b`)
)

// scriptReader reads the lines of a home-made runner, such as "PASS: name",
// "[FAIL] name" or "name ... ok", and a closing total, as bats prints too.
type scriptReader struct {
	b *builder
	// A style is the punctuation around the verdict.
	passStyles map[string]bool
	failStyles map[string]string
}

func (r *scriptReader) read(l line) claim {
	if l.text[0] < 'a' && (strings.Contains(l.text, " passed") || strings.Contains(l.text, " fail")) && scriptTotal.MatchString(l.text) {
		c := countsBefore(l.text)
		failed := c["failed"] + c["failure"] + c["failures"]
		r.b.of(homeMade).addTotal(max(c["passed"], c["test"]+c["tests"]-failed-c["skipped"]), failed, c["skipped"])
		return mine
	}
	word, name, _ := strings.Cut(l.text, " ")
	bare := strings.Trim(word, "[]:")
	outcome, known := scriptWords[bare]
	style := ""
	if known {
		style = strings.Replace(word, bare, "", 1)
	} else {
		name, word, _ = strings.Cut(l.text, "... ")
		if outcome, known = scriptWords[word]; !known {
			return notMine
		}
		style = "..."
	}
	name = strings.TrimLeft(name, " \t-:")
	if strings.Trim(name, "0123456789") == "" {
		return notMine // a count or a verdict on the whole
	}
	if outcome == pass && (strings.Contains(name, "# SKIP") || strings.Contains(name, "# skip")) {
		name, _, _ = strings.Cut(name, "#")
		outcome = skip
	}
	r.b.test(r.b.of(homeMade), name, outcome)
	if r.passStyles == nil {
		r.passStyles, r.failStyles = map[string]bool{}, map[string]string{}
	}
	switch outcome {
	case pass:
		r.passStyles[style] = true
	case fail:
		r.failStyles[r.b.clean(name)] = style
	}
	return mine
}

func (r *scriptReader) end() error {
	for _, name := range sortedKeys(r.failStyles) {
		s := r.b.of(homeMade)
		if r.passStyles[r.failStyles[name]] && s.Tests[name].Passed == 0 && steadyName.MatchString(name) && !complaint.MatchString(name) {
			s.Steady = append(s.Steady, name)
		}
	}
	return nil
}
