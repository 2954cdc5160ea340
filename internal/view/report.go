package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// These bound a report's parts. With every character escaped, they still add up to less than the 65,000 bytes that a
// comment may hold.
const (
	reportRows     = 15
	reportEvidence = 6 << 10
	reportAccounts = 3
	reportAnswers  = 2
	reportNote     = 1200
)

func sign(phase loop.Phase, reason loop.Reason, waiting loop.Waiting) string {
	switch {
	case reason == loop.ReasonForced:
		return "⚠️"
	case waiting == loop.ForEvent:
		return "👀"
	case phase == loop.Done:
		return "✅"
	case phase == loop.Escalated, waiting == loop.ForReview, waiting == loop.ForGate:
		return "✋"
	case reason != "":
		return "⏹️"
	default:
		return "🔄"
	}
}

// Brief is the head of a report: where the run stands, and why.
func Brief(s loop.State, now time.Time) string {
	text := fmt.Sprintf("### %s %s\n\n%s\n", sign(s.Phase(), s.Reason(), s.Waiting(now).For), Title(s, now), style(markdown.Code).why(s, now))
	if d := detail(s, now); d != "" {
		text += "\n" + markdown.Block(d, detailSize(s))
	}
	return text
}

// Report answers at a glance, in Markdown: where a run stands and why, what each
// attempt did, what it cost, and what to type next. patch is the best work, which
// is shown while it awaits a review.
func (r Reader) Report(s loop.State, patch string, now time.Time) string {
	parts := []string{Brief(s, now), r.proposal(s), r.hold(s), r.escalation(s), r.council(s), r.lessons(s), tasks(s)}
	switch {
	case s.IsCampaign():
		parts = append(parts, r.campaign(s))
	case s.BetweenTasks():
		parts = append(parts, lastTask(s))
	case !r.InComment || !toldInPull(s):
		parts = append(parts, r.work(s, patch))
	}
	return paragraphs(append(parts, spentLine(s), r.next(s), "<sub>looptick · "+markdown.Code(s.Name())+r.links(s)+"</sub>")...)
}

// work is the part of a report that a comment leaves out where a pull request's text has it.
func (r Reader) work(s loop.State, patch string) string {
	goal, description, said := goalLine(s), "", ""
	switch {
	case r.inPull && described(s) == "":
		goal = "" // It heads the text.
	case r.inPull:
	case s.Delivery != nil:
		description = described(s)
	default:
		said = saidByAgent(s)
	}
	return paragraphs(
		goal,
		description,
		failedJobs(s),
		Evidence(resultOf(s)),
		passed(s),
		review(s.Best(), reportNote),
		r.figures(s),
		r.attempts(s),
		folded("Questions and answers", latestAnswers(s), s.Delivery == nil),
		folded("The plan's revision", revision(s), true),
		folded("What still fails", failing(s), s.Ending != nil),
		folded("Why the last attempt was discarded", discarded(s), false),
		folded("The change", diff(reviewable(s, patch)), true),
		folded("The best work so far", diff(bestWork(s, patch)), false),
		said,
	)
}

func paragraphs(parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			b.WriteString(part + "\n\n")
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func goalLine(s loop.State) string {
	if s.Def.Goal == "" {
		return ""
	}
	return "**Goal:** " + goal(s)
}

func goal(s loop.State) string {
	if s.Def.Goal == spec.IssueGoal {
		return fmt.Sprintf("resolve #%d, %s", s.Origin.Issue, markdown.Code(s.Origin.Title))
	}
	return markdown.Prose(s.Def.Goal, 600)
}

// passed lists the checks that a delivered commit has passed.
func passed(s loop.State) string {
	if s.Delivery == nil || s.Forced != nil || s.Best() == nil {
		return ""
	}
	var names []string
	for _, r := range s.BestVerdict().Results {
		names = append(names, r.Name)
	}
	return "**Checks that pass:** " + style(markdown.Code).list(names, 20, len(names))
}

// failing shows why the best commit fails, unless a later commit is waiting for CI.
func failing(s loop.State) string {
	if s.Partial != nil || s.Reason() == loop.ReasonBaseGreen || s.Reason() == loop.ReasonUnanswered {
		return ""
	}
	return Failures(s.BestVerdict(), reportEvidence)
}

func bestWork(s loop.State, patch string) string {
	if s.Phase() != loop.Escalated || s.AwaitsPerson() {
		return ""
	}
	return patch
}

func table(s loop.State) string {
	if s.Baseline == nil && len(s.Trials) == 0 {
		return ""
	}
	code := style(cell)
	var b strings.Builder
	b.WriteString("| Attempt | Changed | Result | Cost |\n|---|---|---|---|\n")
	if s.Baseline != nil {
		fmt.Fprintf(&b, "| start | %s | %s %s | |\n", code(Short(s.Base.SHA)), mark(s.Baseline.NoFailures()), code.verdict(*s.Baseline))
	}
	trials := s.TaskTrials()
	if hidden := len(trials) - reportRows; hidden > 0 {
		fmt.Fprintf(&b, "| … | | %d earlier, in the history | |\n", hidden)
		trials = trials[hidden:]
	}
	for _, t := range trials {
		sign, cost := "⏳", Cost(t.Cost())
		if t.Verdict != nil {
			sign = mark(t.Outcome.Kept && t.Verdict.PassedExceptManual() && !t.Rejected() && (!t.Objected() || t.Review != nil))
		}
		result := code.outcome(t)
		switch {
		case t.Verdict != nil:
		case s.AwaitsJudge():
			result = "waiting for money for its judge"
		case s.Partial != nil && s.Baseline != nil:
			result = "with CI"
		case s.Ending != nil:
			sign, result = "➖", "not verified"
		}
		if (t.Repeat() || t.Child != 0) && t.Cost() == (verdict.Spend{}) {
			cost = ""
		}
		fmt.Fprintf(&b, "| %s | %s | %s %s | %s |\n", label(t)+code.by(t), code.changes(t.Changes, 3), sign, result, cost)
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

// figures shows the chart, and the pictures that a judge saw last.
func (r Reader) figures(s loop.State) string {
	var images []string
	image := func(name, file string) {
		if r.Repository == "" {
			images = append(images, fmt.Sprintf("![%s](%s/%s)", name, r.Dir, file))
			return
		}
		// The position keeps GitHub from showing an older copy.
		images = append(images, fmt.Sprintf("![%s](%s?raw=true&v=%d)", name, r.File(file), s.Position))
	}
	if len(seriesOf(s)) > 0 {
		image("Measurements by attempt", ChartFile)
	}
	for _, t := range slices.Backward(s.Trials) {
		pictures := t.Shown()
		for _, p := range pictures[:min(len(pictures), 8)] {
			image(markdown.Prose(p.Name, 100), p.Path())
		}
		if more := len(pictures) - 8; more > 0 {
			images = append(images, "And "+Count(more, "more picture")+", in the run's folder.")
		}
		if len(pictures) > 0 {
			break
		}
	}
	if len(images) > 0 && r.Repository == "" {
		images = append(images, "These files are in the branch "+markdown.Code(r.ref(r.Branch))+".")
	}
	return strings.Join(images, "\n\n")
}

// reviewable returns the patch that a person is asked about, if there is one,
// with any changed tests and files in doubt first.
func reviewable(s loop.State, patch string) string {
	if !s.AwaitsPerson() || s.AtGate() != nil {
		return ""
	}
	const header = "\ndiff --git a/"
	var inQuestion []string
	for _, b := range s.BestVerdict().Restored {
		inQuestion = append(inQuestion, b.Path)
	}
	if e := s.BestVerdict().Evidence; e != nil {
		for _, d := range e.Doubts {
			inQuestion = append(inQuestion, d.Paths...)
		}
	}
	var tests, rest string
	for _, file := range strings.Split("\n"+patch, header)[1:] {
		file = header[1:] + strings.TrimSuffix(file, "\n") + "\n"
		if slices.ContainsFunc(inQuestion, func(path string) bool { return strings.HasPrefix(file, header[1:]+path+" ") }) {
			tests += file
		} else {
			rest += file
		}
	}
	if len(tests+rest) < len(patch) {
		return patch // it has a name that git quotes, or is only a note
	}
	return tests + rest
}

func discarded(s loop.State) string {
	if last := s.Last(); last != nil && last.Verdict != nil && !last.Outcome.Kept && last.Outcome.Stall != loop.NoChange {
		return Failures(*last.Verdict, reportEvidence/2)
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
	text := strings.Replace(markdown.Block(head, most), "text\n", "diff\n", 1)
	if len(patch) > most {
		text += "\n**This is only the start.** Read the whole patch before you decide."
	}
	return text
}

func latestAnswers(s loop.State) string {
	shown, rest := latest(s.Answers, reportAnswers, "question")
	return notShown(rest) + answers(shown, 1000)
}

func accounts(s loop.State) string {
	var b strings.Builder
	shown, rest := latest(slices.DeleteFunc(slices.Clone(s.Trials), func(t loop.Trial) bool { return t.Summary == "" }), reportAccounts, "account")
	b.WriteString(notShown(rest))
	for _, t := range shown {
		// If the agent changed nothing, its words are already at the head of the report.
		if s.Reason() != loop.ReasonNoChange || t.Summary != s.Ending.Detail {
			fmt.Fprintf(&b, "%s:\n\n%s\n", heading(t), markdown.Block(t.Summary, 1000))
		}
	}
	return b.String()
}

func (r Reader) next(s loop.State) string {
	options := r.options(s)
	if len(options) == 0 {
		return ""
	}
	text := "**Next:**\n"
	for _, o := range options {
		text += fmt.Sprintf("\n- %s %s", markdown.Code(o.command), o.effect)
	}
	return text
}

func (r Reader) links(s loop.State) string {
	if r.Repository == "" {
		return ""
	}
	links := fmt.Sprintf(" · [history](%s)", r.File(HistoryFile))
	if s.Salvageable() && (s.Ending != nil || s.AwaitsPerson()) {
		links += fmt.Sprintf(" · [patch](%s)", r.File(PatchFile))
	}
	return links + r.transcriptLinks(s)
}

// cell shows text as code in a table, where a pipe ends a cell even inside a code span.
func cell(text string) string {
	return strings.ReplaceAll(markdown.Code(strings.ReplaceAll(text, `\|`, `\`+markdown.Joiner+`|`)), "|", `\|`)
}
