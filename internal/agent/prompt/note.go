package prompt

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/view"
)

const notJSON = "The answer is not the JSON object that was asked for."

// A cleaner redacts and bounds a text. Every text taken from an answer goes through it, because JSON can spell a
// secret in escapes.
type cleaner func(text string, limit int) string

var replanLine = lazyregexp.MustCompile(`(?m)^REPLAN:`)

// ReadNote turns the answer to the leased work into a note. Whatever the answer is, the note is bounded text.
func ReadNote(s loop.State, answer string, secrets secret.Set) (note loop.Noted) {
	clean := func(text string, limit int) string { return strings.TrimSpace(output.Cut(secrets.Redact(text), limit)) }
	note.Text = clean(strings.TrimPrefix(answer, "\ufeff"), view.MaxNote)
	switch work := s.Lease.Work; {
	case note.Text == "":
		note.Failed = "The agent gave no answer."
	case work == loop.RoundPlan, work == loop.Oversee:
		return readDecision(s, answer, clean)
	case work == loop.Review:
		return readOpinion(s, answer, clean)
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
			note.Failed = notJSON
		}
		note.Text = ""
	}
	return note
}

func readOpinion(s loop.State, answer string, clean cleaner) loop.Noted {
	o, err := agent.ParseOpinion(answer, false)
	switch {
	case err != nil:
		return loop.Noted{Failed: clean(err.Error(), 200)}
	case !o.Passed && strings.TrimSpace(o.Reason+o.SuggestedFix) == "":
		return loop.Noted{Failed: "it sent the work back with no reason"}
	case !o.Passed && o.SuggestedFix != "":
		o.Reason = clean(o.Reason, 2*agent.MaxText) + "\nSuggested fix: " + o.SuggestedFix
	}
	return loop.Noted{Opinion: s.Opine(o.Passed, clean(o.Reason, 3*agent.MaxText), o.Repeated)}
}

var advisedCommand = lazyregexp.MustCompile(`^(?:/loop )?(continue|retry|cancel)(?: (\d+\b)?(.*))?$`)

// readAdvice reads a council's advice, and takes an answer in prose as the cause. It refuses a command that would pass
// a check, or raise a limit beyond what `continue` grants by itself.
func readAdvice(s loop.State, answer string, clean cleaner) *loop.Advice {
	said, _ := agent.Decode[struct{ Cause, Disagreement, Command string }](answer)
	if strings.TrimSpace(said.Cause) == "" {
		return &loop.Advice{Cause: clean(answer, 1500)}
	}
	advice := &loop.Advice{Cause: clean(said.Cause, 1500), Disagreement: clean(said.Disagreement, 1000)}
	switch m := advisedCommand.FindStringSubmatch(oneLine(clean(oneLine(said.Command), 600))); {
	case m == nil, strings.HasPrefix(strings.TrimSpace(m[3]), "-"): // A terminal would take the words for a flag.
	case m[1] == "cancel":
		advice.Verb = m[1]
	case m[1] == "retry":
		advice.Verb, advice.Words = m[1], strings.TrimSpace(m[2]+m[3])
	default:
		attempts, _ := strconv.Atoi(m[2])
		if most := s.Granted().Attempts; attempts < 1 || attempts > most {
			attempts = most
		}
		// The count comes first, so that a number in the guidance is not taken for it.
		advice.Verb, advice.Words = m[1], oneLine(strconv.Itoa(min(attempts, 100))+" "+m[3])
	}
	return advice
}

const maxLessons = 5

var lessonKinds = []string{"worked", "failed", "limits", "definition", "skill"}

// readLessons keeps the lessons that are of a known kind, and that cite attempts which were made.
func readLessons(s loop.State, answer string, clean cleaner) (lessons []loop.Lesson, valid bool) {
	said, valid := agent.Decode[struct{ Lessons *[]loop.Lesson }](answer)
	if !valid || said.Lessons == nil {
		return nil, false
	}
	for _, l := range *said.Lessons {
		// An HTML comment would hide words from whoever reads the rendered file.
		l.Text = strings.ReplaceAll(oneLine(clean(oneLine(l.Text), 300)), "<!--", "<!- -")
		l.Attempts = slices.Compact(slices.Sorted(slices.Values(l.Attempts)))
		cited := len(l.Attempts) > 0 && l.Attempts[0] >= 1 && l.Attempts[len(l.Attempts)-1] <= s.Attempts
		if cited && l.Text != "" && slices.Contains(lessonKinds, l.Kind) && len(lessons) < maxLessons {
			l.Attempts = l.Attempts[:min(len(l.Attempts), 10)]
			lessons = append(lessons, l)
		}
	}
	return lessons, true
}

// oneLine puts a text on one line, without the characters that a reader could not see.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && (!unicode.IsGraphic(r) || unicode.Is(unicode.Variation_Selector, r)) {
			return -1
		}
		return r
	}, text)), " ")
}
