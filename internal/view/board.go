package view

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/markdown"
)

var waits = map[loop.Waiting]string{
	loop.ForBackOff: "waits to try again",
	loop.ForReview:  "waits for a review",
	loop.ForResume:  "paused",
	loop.ForRunner:  "waits for a runner",
	loop.ForGate:    "waits at a gate",
	loop.ForCI:      "waits for CI",
	loop.ForTrigger: "green, and watching",
	loop.ForEvent:   "keeps a pull request",
	loop.ForQuiet:   "waits for more events",
	loop.ForMoney:   "waits, as daily-cost is spent",
}

func remark(l ledger.Row) string {
	switch {
	case l.Reason == loop.ReasonForced:
		return "forced by " + nameOf(l.By) + ", not verified"
	case l.Reason == loop.ReasonCancelled:
		return "by " + nameOf(l.By)
	case l.Reason != "":
		return reasons[l.Reason]
	default:
		return waits[l.Waiting]
	}
}

func wakeUp(l ledger.Row) string {
	switch {
	case !l.Wake.IsZero():
		return l.Wake.UTC().Format("2006-01-02 15:04 UTC")
	case l.Phase == loop.Escalated, l.Waiting == loop.ForReview, l.Waiting == loop.ForGate, l.Waiting == loop.ForResume:
		return "when a person answers"
	case l.Waiting == loop.ForTrigger:
		return "at its next trigger"
	case l.Waiting == loop.ForEvent:
		return "at its next event"
	case l.Idle:
		return "at the next `looptick run`"
	case l.Live():
		return "under way"
	default:
		return "-"
	}
}

// A Listed is a loop's latest run, as it appears in the list of loops.
type Listed struct {
	Row   ledger.Row
	State loop.State
	// Damage says why the run's log cannot be read. The row is then the last one that the ledger recorded.
	Damage error
}

// A Listing is the live loops and those that ended last.
type Listing struct {
	Runs []Listed
	// Older counts the loops that ended before those.
	Older int
}

// NotShown says which runs the listing leaves out, or is "".
func (l Listing) NotShown() string {
	var parts []string
	if l.Older > 0 {
		parts = append(parts, Count(l.Older, "loop")+" that ended earlier")
	}
	earlier := 0
	for _, run := range l.Runs {
		earlier += max(run.Row.Run-1, 0)
	}
	if earlier > 0 {
		parts = append(parts, Count(earlier, "earlier run")+" of the loops listed")
	}
	if parts == nil {
		return ""
	}
	return "Not shown: " + strings.Join(parts, ", and ") + ". `looptick runs` lists every run, and `looptick stats` has the totals."
}

// LeftOut says that a run is not counted, because its log cannot be read. repository may be "".
func LeftOut(repository string, cause error) string {
	if repository != "" {
		repository = " of " + repository
	}
	return "note: a run" + repository + " is left out: " + markdown.OneLine(cause.Error(), maxDamage)
}

// List shows runs one to a line, and below them why any log cannot be read.
func List(runs []Listed) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "RUN\tPHASE\tATTEMPTS\tCOST\tNEXT WAKE-UP\tWHY")
	var damage string
	for _, run := range runs {
		l := run.Row
		if run.Damage != nil {
			_, _ = fmt.Fprintf(w, "%s#%d\t%s\t-\t-\t-\tits log cannot be read\n", l.ID, l.Run, Damaged)
			damage += fmt.Sprintf("\n%s: %s\n", l.ID, markdown.OneLine(run.Damage.Error(), maxDamage))
			continue
		}
		_, _ = fmt.Fprintf(w, "%s#%d\t%s\t%d of %d\t%s\t%s\t%s\n", l.ID, l.Run, l.Phase, l.Attempts, l.Limit, Cost(l.Spend), wakeUp(l), remark(l))
	}
	_ = w.Flush()
	return markdown.LogText(padding.ReplaceAllString(b.String(), "") + damage)
}

// maxDamage bounds the cause of damage, which may quote the log.
const maxDamage = 1000

// Summaries is List for programs.
func Summaries(runs []Listed, now time.Time) []Summary {
	all := make([]Summary, len(runs))
	for i, run := range runs {
		if run.Damage != nil {
			all[i] = Summary{ID: run.Row.ID, Run: run.Row.Run, Phase: Damaged, Message: markdown.OneLine(run.Damage.Error(), maxDamage), Checks: []CheckSummary{}}
		} else {
			all[i] = Summarize(run.State, now)
		}
	}
	return all
}

var padding = lazyregexp.MustCompile(`(?m) +$`)

// Dashboard is the state branch's README.
func Dashboard(shared ledger.Ledger) string {
	live := slices.DeleteFunc(slices.Clone(shared.Dashboard), func(l ledger.Row) bool { return !l.Live() })
	text := "# looptick\n\nThis branch holds the log of each of this repository's loops. looptick writes it; do not edit it.\n"
	if d := shared.Daily; d.Day != "" {
		text += fmt.Sprintf("\n**Spent on %s (UTC):** %s", d.Day, d.Spent)
		if d.Cap.Amount > 0 {
			text += fmt.Sprintf(" of %s (`daily-cost`)", d.Cap.Amount)
		}
		text += "\n"
	}
	ended := shared.Dashboard[len(live):]
	text += "\n## Live\n\n" + boardTable(live) + boardHistory(shared.History) + "\n## Ended\n\n" + boardTable(ended)
	if len(ended) >= ledger.EndedShown || slices.ContainsFunc(shared.Dashboard, func(l ledger.Row) bool { return l.Run > 1 }) {
		text += fmt.Sprintf("\nThis page has only each loop's latest run, and the %d loops that ended last. `looptick runs` lists every run.\n", ledger.EndedShown)
	}
	return text
}

func boardTable(lines []ledger.Row) string {
	if len(lines) == 0 {
		return "None.\n"
	}
	var b strings.Builder
	b.WriteString("| Run | Phase | Attempts | Spend | Next wake-up | See |\n|---|---|---|---|---|---|\n")
	for _, l := range lines {
		phase := sign(l.Phase, l.Reason, l.Waiting) + " " + string(l.Phase)
		if remark := remark(l); remark != "" {
			phase += ": " + remark
		}
		// A README's links start from /OWNER/REPO/blob/BRANCH.
		var links []string
		if l.Issue != 0 {
			links = append(links, fmt.Sprintf("[issue %d](../../issues/%[1]d)", l.Issue))
		}
		if l.Pull != 0 {
			links = append(links, fmt.Sprintf("[pull request %d](../../pull/%[1]d)", l.Pull))
		} else if l.Branch != "" {
			links = append(links, fmt.Sprintf("[%s](../../compare/%s?expand=1)", markdown.Code(l.Branch), l.Branch))
		}
		fmt.Fprintf(&b, "| [`%s#%d`](%s/%s) | %s | %d of %d | %s | %s | %s |\n",
			l.ID, l.Run, l.Dir, HistoryFile, phase, l.Attempts, l.Limit, strings.ReplaceAll(Cost(l.Spend), "$", `\$`), wakeUp(l), strings.Join(links, ", "))
	}
	return b.String()
}
