package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/lazy"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/secret"
	"github.com/looptick/looptick/internal/view"
)

// maxAnswer is how much of an answer is read.
const maxAnswer = 64 << 10

// Consult asks an agent that may only read, and returns its answer, redacted.
// The report is valid with an error too.
func Consult(ctx context.Context, box Runner, job Job) (string, Report, error) {
	job.readOnly = true
	r, err := Execute(ctx, box, job)
	answer := strings.TrimSpace(r.answer)
	if !job.Agent.Named() {
		answer = cmp.Or(answer, readResult(job.Result).Summary)
	}
	return output.Cut(job.Secrets.Redact(answer), maxAnswer), r, err
}

var replanLine = lazy.MustCompile(`(?m)^REPLAN:`)

// ReadNote makes what it can of the answer to the work under the lease. Whatever
// the answer is, the note is bounded text.
func ReadNote(s loop.State, answer string, secrets secret.Set) (note loop.Noted) {
	// JSON can spell a secret in escapes, so each text is redacted as it is taken out.
	clean := func(text string, limit int) string { return strings.TrimSpace(output.Cut(secrets.Redact(text), limit)) }
	note.Text = clean(strings.TrimPrefix(answer, "\ufeff"), view.MaxNote)
	switch work := s.Lease.Work; {
	case note.Text == "":
		note.Failed = "The agent gave no answer."
	case work == loop.RoundPlan, work == loop.Oversee:
		return readDecision(s, answer, clean)
	case work == loop.Revise:
		return readRevision(s, answer, clean)
	case work == loop.Reflect:
		note.Replan = replanLine.MatchString(answer)
	case work == loop.Synthesize:
		note.Advice = readAdvice(s, answer, clean)
		note.Text = note.Advice.Cause
	case work == loop.Learn:
		var valid bool
		if note.Lessons, valid = readLessons(s, answer, clean); !valid {
			note.Failed = "The answer is not the JSON object that was asked for."
		}
		note.Text = ""
	}
	return note
}

// decode reads a JSON object: the whole answer, or its ending.
func decode[T any](answer string) (value T, ok bool) {
	if answer = strings.TrimSpace(strings.TrimPrefix(answer, "\ufeff")); !json.Valid([]byte(answer)) {
		answer = ending(answer)
	}
	err := json.Unmarshal([]byte(answer), &value)
	return value, err == nil
}

// line leaves of a text what a person who reads it in one line can see.
func line(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && (!unicode.IsGraphic(r) || unicode.Is(unicode.Variation_Selector, r)) {
			return -1
		}
		return r
	}, text)), " ")
}

var advisedCommand = lazy.MustCompile(`^(?:/loop )?(continue|retry|cancel)(?: (\d+\b)?(.*))?$`)

// readAdvice takes prose for the cause. It takes no command that passes a check
// or raises a limit beyond what `continue` grants by itself.
func readAdvice(s loop.State, answer string, clean func(string, int) string) *loop.Advice {
	said, _ := decode[struct{ Cause, Disagreement, Command string }](answer)
	if strings.TrimSpace(said.Cause) == "" {
		return &loop.Advice{Cause: clean(answer, 1500)}
	}
	advice := &loop.Advice{Cause: clean(said.Cause, 1500), Disagreement: clean(said.Disagreement, 1000)}
	switch m := advisedCommand.FindStringSubmatch(line(clean(line(said.Command), 600))); {
	case m == nil, strings.HasPrefix(strings.TrimSpace(m[3]), "-"): // in a terminal, a flag
	case m[1] == "cancel":
		advice.Verb = m[1]
	case m[1] == "retry":
		advice.Verb, advice.Words = m[1], strings.TrimSpace(m[2]+m[3])
	default:
		attempts, _ := strconv.Atoi(m[2])
		if most := s.Granted().Attempts; attempts < 1 || attempts > most {
			attempts = most
		}
		// With a number first, none in the guidance can be taken for one.
		advice.Verb, advice.Words = m[1], line(strconv.Itoa(min(attempts, 100))+" "+m[3])
	}
	return advice
}

const maxLessons = 5

var lessonKinds = []string{"worked", "failed", "limits", "definition", "skill"}

// readLessons keeps those that are of a known kind, and cite attempts that were made.
func readLessons(s loop.State, answer string, clean func(string, int) string) (lessons []loop.Lesson, valid bool) {
	said, valid := decode[struct{ Lessons *[]loop.Lesson }](answer)
	if !valid || said.Lessons == nil {
		return nil, false
	}
	for _, l := range *said.Lessons {
		// A comment would hide words from whoever reads the file as a page.
		l.Text = strings.ReplaceAll(line(clean(line(l.Text), 300)), "<!--", "<!- -")
		l.Attempts = slices.Compact(slices.Sorted(slices.Values(l.Attempts)))
		cited := len(l.Attempts) > 0 && l.Attempts[0] >= 1 && l.Attempts[len(l.Attempts)-1] <= s.Attempts
		if cited && l.Text != "" && slices.Contains(lessonKinds, l.Kind) && len(lessons) < maxLessons {
			l.Attempts = l.Attempts[:min(len(l.Attempts), 10)]
			lessons = append(lessons, l)
		}
	}
	return lessons, true
}
