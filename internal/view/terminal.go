package view

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/spec"
)

const terminalEvidence = 1200

// Status is Report for a terminal.
func (r Reader) Status(s loop.State, patch string, now time.Time) string {
	var b strings.Builder
	code := style(plain)
	fmt.Fprintf(&b, "%s · %s\n%s\n", s.Name(), Title(s, now), code.why(s, now))
	if d := detail(s, now); d != "" {
		b.WriteString(indent(Excerpt(d, detailSize(s)), "  │ ") + "\n")
	}
	if s.Lease != nil && s.Ending == nil {
		fmt.Fprintf(&b, "Taken by %s at %s.\n", s.Lease.Holder, clock(s.Lease.Since))
	}

	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	row := func(name, text string) { _, _ = fmt.Fprintf(w, "%s\t%s\n", name, text) }
	b.WriteString("\n")
	row("Goal", plain(spec.Headline(s.Def.Goal, 100)))
	row("Phase", string(s.Phase()))
	if s.Baseline != nil {
		row("Start", Short(s.Base.SHA)+": "+code.verdict(*s.Baseline))
	}
	for _, t := range s.Trials[max(0, len(s.Trials)-reportRows):] {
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
	if family := code.family(s, "Children (%s):\n"); family != "" {
		b.WriteString("\n" + family)
	}

	if failures := s.Standing().Failures(); len(failures) > 0 {
		b.WriteString("\n" + failure(failures[0], terminalEvidence) + "\n")
	}
	if s.Contested() {
		patch = Reviewable(s, patch)
		b.WriteString("\nThe change, with the tests first:\n" + indent(strings.TrimSpace(output.Cut(patch, 3*terminalEvidence)), "  │ ") + "\n")
	}
	b.WriteString(r.advised(s))
	if options := r.options(s); len(options) > 0 {
		b.WriteString("\nNext:\n")
		for _, o := range options {
			row("  "+plain(o.command), "# "+o.effect)
		}
		_ = w.Flush()
	}
	return LogText(b.String())
}

func failure(r loop.Result, limit int) string {
	text := fmt.Sprintf("%s failed (%s)", Code(r.Name), plain(r.Cause))
	if r.Output == "" {
		return text + "."
	}
	return text + ":\n" + indent(Excerpt(r.Output, limit), "  │ ")
}

// narrate tells of an event that led to s, or returns "" if it is not news.
func narrate(s loop.State, p loop.Payload) string {
	code := style(plain)
	switch p := p.(type) {
	case loop.Executed:
		text := fmt.Sprintf("attempt %d changed %s; cost %s", p.Attempt, code.changes(p.Changes, 3), Cost(p.Spend))
		if p.Summary != "" {
			text += "\n  the agent says: " + plain(spec.Headline(p.Summary, 120))
		}
		return text
	case loop.Verified:
		text := fmt.Sprintf("starting commit %s: %s", Short(p.Commit), code.verdict(p.Verdict))
		// A watching run verifies new starting commits after its attempts too.
		if last := s.Last(); last != nil && (p.Commit != s.Base.SHA || p.Outcome.Kept || p.Outcome.Stall != "") {
			text = fmt.Sprintf("%s: %s", strings.ToLower(heading(*last)), code.outcome(*last))
		}
		if failures := p.Verdict.Failures(); len(failures) > 0 && failures[0].Output != "" {
			text += "\n" + indent(Excerpt(failures[0].Output, 400), "  │ ")
		}
		return text
	case loop.Noted:
		return fmt.Sprintf("%s: %s; cost %s", p.Work, plain(spec.Headline(said(loop.Note{Noted: p}), 120)), Cost(p.Spend))
	case loop.Handed:
		return fmt.Sprintf("%s: %s; %s takes over", code(p.From), reasons[p.Reason], code(p.To.String()))
	case loop.RoundEnded:
		return "the round is over" + met(loop.Round{Ended: &p})
	case loop.Directed:
		if p.Conflict == "" {
			return ""
		}
		return s.AddressOf(p.Child).ID + " conflicts with what has been merged, and starts over from that"
	case loop.Dropped:
		return s.AddressOf(p.Child).ID + " is dropped: " + p.Why
	case loop.Faulted:
		return "error, which spends no attempt:\n" + indent(Excerpt(p.Fault.Message, 1000), "  │ ")
	case loop.Suspended:
		return "the commit " + Short(p.Commit) + " is with CI"
	case loop.Lost:
		return "the last tick was lost; taking the run up again"
	case loop.Moved:
		return fmt.Sprintf("the branch has moved to %s; verifying the work on top of it", Short(p.Base.SHA))
	default:
		return ""
	}
}
