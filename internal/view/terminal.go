package view

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/output"
)

const terminalEvidence = 1200

// Status is the report for a terminal.
func (r Reader) Status(s loop.State, patch string, now time.Time) string {
	var b strings.Builder
	code := style(plain)
	fmt.Fprintf(&b, "%s · %s\n%s\n", s.Name(), Title(s, now), code.why(s, now))
	if d := detail(s, now); d != "" {
		b.WriteString(indent(markdown.Excerpt(d, detailSize(s)), "  │ ") + "\n")
	}
	if s.Lease != nil && s.Ending == nil {
		fmt.Fprintf(&b, "Taken by %s at %s.\n", s.Lease.Holder, clock(s.Lease.Since))
	}

	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	row := func(name, text string) { _, _ = fmt.Fprintf(w, "%s\t%s\n", name, text) }
	b.WriteString("\n")
	row("Goal", plain(spec.Headline(s.Def.Goal, 100)))
	row("Phase", string(s.Phase()))
	if s.IsCampaign() {
		row("Items", progressOf(s))
	} else if s.Baseline != nil {
		row("Start", Short(s.Base.SHA)+": "+code.verdict(*s.Baseline))
	}
	trials, rest := latest(s.Trials, reportRows, "result")
	if rest != "" {
		row("…", rest+", in the run's "+HistoryFile)
	}
	for _, t := range trials {
		text := code.outcome(t)
		if t.Changes.Files > 0 {
			text = "changed " + code.changes(t.Changes, 3) + ": " + text
		}
		row(heading(t)+code.by(t), text)
	}
	if text := trend(s); text != "" {
		row("Trend", text)
	}
	row("Spent", spent(s))
	_ = w.Flush()
	if items := r.campaignText(s); items != "" {
		b.WriteString("\n" + items)
	}
	if family := code.family(s, "Children (%s):\n"); family != "" {
		b.WriteString("\n" + family)
	}

	if evidence := EvidenceText(resultOf(s)); evidence != "" {
		b.WriteString("\n" + evidence)
	}
	if blocked := code.blockedIn(s); blocked != "" {
		b.WriteString("\n" + blocked + "\n")
	}
	if sentence, words := reviewerSaid(s.Best()); sentence != "" {
		b.WriteString("\n" + sentence + "\n" + indent(markdown.Excerpt(words, terminalEvidence), "  │ ") + "\n")
	}
	if failures := s.BestVerdict().Failures(); len(failures) > 0 {
		b.WriteString("\n" + failure(failures[0], terminalEvidence) + "\n")
	}
	if s.AwaitsPerson() && (s.FailsOnlyOriginalTests() || resultOf(s).Grade() == verdict.Doubtful) && s.AtGate() == nil {
		patch = reviewable(s, patch)
		b.WriteString("\nThe change, with the files in question first:\n" + indent(strings.TrimSpace(output.Cut(patch, 3*terminalEvidence)), "  │ ") + "\n")
	}
	b.WriteString(r.advised(s))
	if options := r.options(s); len(options) > 0 {
		b.WriteString("\nNext:\n")
		for _, o := range options {
			row("  "+plain(o.command), "# "+o.effect)
		}
		_ = w.Flush()
	}
	return markdown.LogText(b.String())
}

func failure(r verdict.Result, limit int) string {
	text := fmt.Sprintf("%s failed (%s)", markdown.Code(r.Name), plain(r.Cause))
	if r.Output == "" {
		return text + "."
	}
	return text + ":\n" + indent(markdown.Excerpt(r.Output, limit), "  │ ")
}
