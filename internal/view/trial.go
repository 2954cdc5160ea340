package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// heading returns a trial's label for use on its own.
func heading(t loop.Trial) string {
	if text := label(t); t.Seed || t.Child != 0 {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return "Attempt " + label(t)
}

func label(t loop.Trial) string {
	if t.Seed {
		return "the parent's work"
	}
	if t.Child != 0 {
		return fmt.Sprintf("child %d", t.Child)
	}
	if t.Moved {
		return fmt.Sprintf("%d, on the new head", t.Attempt)
	}
	if t.Redefined {
		return fmt.Sprintf("%d, by the new definition", t.Attempt)
	}
	if t.AcceptedBy != "" {
		return fmt.Sprintf("%d, with its tests accepted", t.Attempt)
	}
	return strconv.Itoa(t.Attempt)
}

// by names a trial's agent, where the run has had more than one.
func (code style) by(t loop.Trial) string {
	if t.Agent == "" {
		return ""
	}
	return " by " + code(spec.Headline(t.Agent, 30))
}

func (code style) changes(c verdict.Changes, most int) string {
	if c.Files == 0 {
		return "nothing"
	}
	return fmt.Sprintf("%s (+%d −%d)", code.list(c.Paths, most, c.Files), c.Added, c.Removed)
}

func (code style) paths(breaches []verdict.Breach) string {
	paths := make([]string, len(breaches))
	for i, b := range breaches {
		paths[i] = b.Path
	}
	return code.list(paths, 3, len(paths))
}

// leftOut has a line for each change that a commit could not hold.
func (code style) leftOut(changes []verdict.Breach) string {
	lines := make([]string, len(changes))
	for i, c := range changes {
		lines[i] = "left out of the commit: " + code(c.Path) + " " + c.Rule
	}
	return strings.Join(lines, "\n")
}

// verdict sums up a verdict in a phrase.
func (code style) verdict(v verdict.Verdict) string {
	var names []string
	for _, r := range v.Failures() {
		names = append(names, r.Name)
	}
	text := "fails " + code.quoted().list(names, 2, len(names))
	switch {
	case len(v.Breaches) > 0:
		return code(v.Breaches[0].Path) + " " + v.Breaches[0].Rule
	case v.Setup != nil:
		return "setup fails"
	case len(v.Results) == 0:
		return "it breaks no rule"
	case v.Green() && v.Grade() == verdict.Doubtful:
		text = "every check passes, but there is a doubt"
	case v.Green():
		text = "every check passes"
	case v.PassedExceptManual():
		text = "passes all but a person's check"
	case v.FailsOnlyOriginalTests():
		text = "refused: it passes only by changing " + code.paths(v.Restored)
	case len(names) == 0:
		text = fmt.Sprintf("%d of %d checks pass; the rest were not asked", v.Passed(), len(v.Results))
	case v.Untouched() > 0:
		text += fmt.Sprintf(" (%d of %d checks pass; %d skipped, as the change lies elsewhere)", v.Passed(), len(v.Results), v.Untouched())
	case len(v.Results) > 1:
		text += fmt.Sprintf(" (%d of %d checks pass)", v.Passed(), len(v.Results))
	}
	for _, r := range v.Failures() {
		if r.Flake != nil {
			text += fmt.Sprintf("; flaky, as %d of %d runs failed", r.Flake.Failures, r.Flake.Runs)
		}
	}
	if measured := Measured(v); measured != "" {
		text += "; " + measured
	}
	return text
}

// outcome sums up a trial's result.
func (code style) outcome(t loop.Trial) string {
	text := code.result(t)
	if t.TimedOut {
		text = "ran out of time; " + text
	} else if t.Capped {
		text = "reached its cost cap; " + text
	}
	if len(t.LeftOut) > 0 {
		text += "; left out of the commit: " + code(t.LeftOut[0].Path+" "+t.LeftOut[0].Rule)
		if more := t.LeftOut[1:]; len(more) > 0 {
			text += "; also " + code.paths(more)
		}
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
	case t.Review != nil && t.Review.Approved:
		return "every check passes, and " + code(t.Review.By) + " approved"
	case t.Rejected():
		return "rejected by " + code(t.Review.By)
	case t.Objected():
		return code.verdict(*t.Verdict) + "; the reviewer objects"
	case len(o.Worse) > 0 && t.Changes.Files == 0 && t.Spend == verdict.Spend{}:
		return "worse; " + code.verdict(*t.Verdict)
	case o.Stall == loop.NoGain:
		return "discarded: no clear gain on the best; " + Measured(*t.Verdict)
	case len(o.Worse) > 0 && len(t.Verdict.Result(o.Worse[0]).Samples) > 0:
		return "discarded: worse than the best; " + Measured(*t.Verdict)
	case len(o.Worse) > 0:
		return "discarded: it broke " + code.quoted().list(o.Worse, 2, len(o.Worse))
	case o.Stall == loop.SameTree && !o.Kept && t.Verdict.PassedExceptManual():
		return "discarded: it is the starting commit again"
	case !o.Kept:
		return "discarded: " + code.verdict(*t.Verdict)
	case o.Stall == loop.SameTree:
		return "tried before; " + code.verdict(*t.Verdict)
	case o.Stall == loop.SameFailure && !t.Verdict.FailsOnlyOriginalTests():
		return code.verdict(*t.Verdict) + ", just as before"
	case o.Progress && !t.Verdict.PassedExceptManual():
		return "progress, but " + code.verdict(*t.Verdict)
	default:
		return code.verdict(*t.Verdict)
	}
}

// Outcome sums up a trial's result, in Markdown.
func Outcome(t loop.Trial) string { return style(markdown.Code).outcome(t) }

// Failures shows in Markdown why a commit is not green, in about limit bytes.
func Failures(v verdict.Verdict, limit int) string {
	var b strings.Builder
	for _, breach := range v.Breaches {
		fmt.Fprintf(&b, "- %s %s\n", markdown.Code(breach.Path), breach.Rule)
	}
	failures := v.Failures()
	if slices.ContainsFunc(failures, func(r verdict.Result) bool { return r.Original }) || len(v.Restored) > 0 && Measured(v) != "" && !v.Green() {
		b.WriteString("The starting commit's tests are the ones that judge, so these were put back for a second pass:\n\n")
		for _, breach := range v.Restored {
			fmt.Fprintf(&b, "- %s %s\n", markdown.Code(breach.Path), breach.Rule)
		}
	}
	b.WriteString("\n")
	for i, r := range failures {
		if b.Len() > limit {
			fmt.Fprintf(&b, "%d more failed.\n", len(failures)-i)
			break
		}
		b.WriteString(markdown.Code(r.Name) + " failed")
		if r.Original {
			b.WriteString(" in the second pass")
		}
		if r.Cause != "" {
			b.WriteString(" (" + markdown.Prose(r.Cause, 300) + ")")
		}
		if len(r.Blocked) > 0 {
			b.WriteString(", while the sandbox kept it from " + style(markdown.Code).list(r.Blocked, verdict.MaxBlocked, len(r.Blocked)))
		}
		if r.Output == "" {
			b.WriteString(".\n\n")
		} else {
			b.WriteString(":\n\n" + markdown.Block(r.Output, max(limit/len(failures), 400)) + "\n")
		}
		if r.Tests != nil && len(r.Tests.Broke) > 0 {
			b.WriteString("These passed before: " + style(markdown.Code).list(r.Tests.Broke, 10, len(r.Tests.Broke)) + ".\n\n")
		}
	}
	return strings.TrimSpace(b.String())
}
