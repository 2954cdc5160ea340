package view

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/loop"
)

func label(t loop.Trial) string {
	if t.Moved {
		return fmt.Sprintf("%d, on the new head", t.Attempt)
	}
	return strconv.Itoa(t.Attempt)
}

func (code style) changes(c loop.Changes, most int) string {
	if c.Files == 0 {
		return "nothing"
	}
	return fmt.Sprintf("%s (+%d −%d)", code.list(c.Paths, most, c.Files), c.Added, c.Removed)
}

// verdict sums up a verdict in a phrase.
func (code style) verdict(v loop.Verdict) string {
	switch {
	case len(v.Breaches) > 0:
		return code(v.Breaches[0].Path) + " " + v.Breaches[0].Rule
	case v.Setup != nil:
		return "setup fails"
	case v.Green():
		return "every check passes"
	}
	var names []string
	for _, r := range v.Failures() {
		names = append(names, r.Name)
	}
	text := "fails " + code.quoted().list(names, 2, len(names))
	if len(v.Results) > 1 {
		text += fmt.Sprintf(" (%d of %d checks pass)", v.Passed(), len(v.Results))
	}
	return text
}

// outcome sums up what became of a trial.
func (code style) outcome(t loop.Trial) string {
	text := code.result(t)
	if t.TimedOut {
		text = "ran out of time; " + text
	}
	return text
}

func (code style) result(t loop.Trial) string {
	o := t.Outcome
	switch {
	case t.Verdict == nil:
		return "not verified yet"
	case o.Stall == loop.NoChange:
		return "no change"
	case t.Rejected():
		return "rejected by " + code(t.Review.By)
	case len(o.Worse) > 0:
		return "discarded: it broke " + code.quoted().list(o.Worse, 2, len(o.Worse))
	case o.Stall == loop.SameTree && !o.Kept:
		return "discarded: it is the starting commit again"
	case !o.Kept:
		return "discarded: " + code.verdict(*t.Verdict)
	case o.Stall == loop.SameTree:
		return "tried before; " + code.verdict(*t.Verdict)
	case o.Stall == loop.SameFailure:
		return code.verdict(*t.Verdict) + ", just as before"
	case o.Progress && !t.Verdict.Green():
		return "progress; " + code.verdict(*t.Verdict)
	default:
		return code.verdict(*t.Verdict)
	}
}

// Outcome sums up what became of a trial, in Markdown.
func Outcome(t loop.Trial) string { return style(Code).outcome(t) }

// Evidence shows in Markdown why a commit is not green, in about limit bytes.
func Evidence(v loop.Verdict, limit int) string {
	var b strings.Builder
	for _, breach := range v.Breaches {
		fmt.Fprintf(&b, "- %s %s\n", Code(breach.Path), breach.Rule)
	}
	failures := v.Failures()
	for i, r := range failures {
		if b.Len() > limit {
			fmt.Fprintf(&b, "%d more failed.\n", len(failures)-i)
			break
		}
		fmt.Fprintf(&b, "%s failed (%s)", Code(r.Name), prose(r.Cause, 300))
		if r.Output == "" {
			b.WriteString(", with no output.\n\n")
		} else {
			b.WriteString(":\n\n" + Block(r.Output, max(limit/len(failures), 400)) + "\n")
		}
	}
	return strings.TrimSpace(b.String())
}

// CommitMessage is the message of an attempt's commit. It has none of the
// agent's words, since nobody has checked them.
func CommitMessage(s loop.State, attempt int) string {
	return fmt.Sprintf("%s\n\nLooptick-Loop: %s\nLooptick-Run: %d\nLooptick-Attempt: %d\n", subject(s.Def.Goal), s.ID, s.Run, attempt)
}
