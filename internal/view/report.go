package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/loop"
)

// The bounds of a report's parts. With every character escaped they still add
// up to less than the 65,000 bytes that a comment may hold.
const (
	reportRows     = 15
	reportEvidence = 6 << 10
	reportAccounts = 3
)

func icon(s loop.State, now time.Time) string {
	switch {
	case s.Phase() == loop.Done:
		return "✅"
	case s.Phase() == loop.Escalated, s.Waiting(now).For == loop.ForReview:
		return "✋"
	case s.Ending != nil:
		return "⏹️"
	default:
		return "🔄"
	}
}

// Brief is the head of a report: where the run stands, and why.
func Brief(s loop.State, now time.Time) string {
	text := fmt.Sprintf("### %s %s\n\n%s\n", icon(s, now), Title(s, now), style(Code).why(s, now))
	if d := detail(s, now); d != "" {
		text += "\n" + Block(d, 2000)
	}
	return text
}

// Report answers at a glance, in Markdown: where a run stands and why, what each
// attempt did, what it cost, and what to type next. patch is the best work, which
// is shown while it awaits a review.
func (r Reader) Report(s loop.State, patch string, now time.Time) string {
	if s.Waiting(now).For != loop.ForReview {
		patch = ""
	}
	parts := []string{
		Brief(s, now),
		"**Goal:** " + prose(s.Def.Goal, 600),
		table(s),
		folded("What still fails", Evidence(s.Standing(), reportEvidence), s.Ending != nil),
		folded("Why the last attempt was discarded", discarded(s), false),
		folded("The change", diff(patch), true),
		folded("What the agent said (not verified)", accounts(s), false),
		spentLine(s),
		r.next(s, now),
		"<sub>looptick · " + Code(s.Name()) + r.links(s, now) + "</sub>",
	}
	var b strings.Builder
	for _, part := range parts {
		if part != "" {
			b.WriteString(strings.TrimSpace(part) + "\n\n")
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func spentLine(s loop.State) string {
	return "**Spent:** " + spent(s)
}

func table(s loop.State) string {
	if s.Baseline == nil && len(s.Trials) == 0 {
		return ""
	}
	// A pipe ends a cell even inside a code span.
	code := style(func(text string) string {
		return strings.ReplaceAll(Code(strings.ReplaceAll(text, `\|`, `\`+joiner+`|`)), "|", `\|`)
	})
	var b strings.Builder
	b.WriteString("| Attempt | Changed | Result | Cost |\n|---|---|---|---|\n")
	if s.Baseline != nil {
		fmt.Fprintf(&b, "| start | %s | %s %s | |\n", code(Short(s.Base.SHA)), mark(s.Baseline.Green()), code.verdict(*s.Baseline))
	}
	trials := s.Trials
	if hidden := len(trials) - reportRows; hidden > 0 {
		fmt.Fprintf(&b, "| … | | %d earlier, in the history | |\n", hidden)
		trials = trials[hidden:]
	}
	for _, t := range trials {
		sign, cost := "⏳", Cost(t.Spend)
		if t.Verdict != nil {
			sign = mark(t.Outcome.Kept && t.Verdict.Green() && !t.Rejected())
		}
		if t.Moved {
			cost = ""
		}
		fmt.Fprintf(&b, "| %s | %s | %s %s | %s |\n", label(t), code.changes(t.Changes, 3), sign, code.outcome(t), cost)
	}
	return b.String()
}

func mark(good bool) string {
	if good {
		return "✅"
	}
	return "❌"
}

func folded(title, body string, open bool) string {
	if body == "" {
		return ""
	}
	tag := "<details>"
	if open {
		tag = "<details open>"
	}
	return fmt.Sprintf("%s<summary>%s</summary>\n\n%s\n\n</details>", tag, title, strings.TrimSpace(body))
}

func discarded(s loop.State) string {
	if last := s.Last(); last != nil && last.Verdict != nil && !last.Outcome.Kept {
		return Evidence(*last.Verdict, reportEvidence/2)
	}
	return ""
}

// diff shows the start of a patch, and says so if there is more: a reviewer
// must not take a part for the whole.
func diff(patch string) string {
	const most = 12 << 10
	if patch == "" {
		return ""
	}
	head := patch[:min(len(patch), most)]
	text := strings.Replace(Block(head, most), "text\n", "diff\n", 1)
	if len(patch) > most {
		text += "\n**This is only the start.** Read the whole patch before you approve."
	}
	return text
}

func accounts(s loop.State) string {
	var b strings.Builder
	for _, t := range s.Trials[max(0, len(s.Trials)-reportAccounts):] {
		if t.Summary != "" {
			fmt.Fprintf(&b, "Attempt %d:\n\n%s\n", t.Attempt, Block(t.Summary, 1000))
		}
	}
	return b.String()
}

func (r Reader) next(s loop.State, now time.Time) string {
	options := r.options(s, now)
	if len(options) == 0 {
		return ""
	}
	text := "**Next:**\n"
	for _, o := range options {
		text += fmt.Sprintf("\n- %s %s", Code(o.command), o.effect)
	}
	return text
}

func (r Reader) links(s loop.State, now time.Time) string {
	if r.Repository == "" {
		return ""
	}
	links := fmt.Sprintf(" · [history](%s)", r.File("history.md"))
	if s.Undelivered() && (s.Ending != nil || s.Waiting(now).For == loop.ForReview) {
		links += fmt.Sprintf(" · [patch](%s)", r.File("best.patch"))
	}
	return links
}

// File returns the address of one of the run's files, for a reader on GitHub.
func (r Reader) File(name string) string {
	return fmt.Sprintf("%s/blob/%s/%s/%s", r.Repository, r.Branch, r.Dir, name)
}
