package view

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/stats"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// TotalsSummary is the totals of some runs as programs read them.
type TotalsSummary struct {
	Name      string `json:"name,omitempty"`
	Runs      int    `json:"runs"`
	ChildRuns int    `json:"child_runs"`
	Done      int    `json:"done"`
	Escalated int    `json:"escalated"`
	Stopped   int    `json:"stopped"`
	Cancelled int    `json:"cancelled"`
	Working   int    `json:"working"`
	Attempts  int    `json:"attempts"`

	Cost      *spec.USD `json:"cost_usd"`
	CostKnown bool      `json:"cost_known"`
	Tokens    int       `json:"tokens"`
	Seconds   float64   `json:"seconds"`

	Merged       int       `json:"merged"`
	Edited       int       `json:"merged_edited"`
	Closed       int       `json:"closed"`
	Open         int       `json:"open"`
	MergeRate    *float64  `json:"merge_rate"`
	CostPerMerge *spec.USD `json:"cost_per_merged_usd"`

	Needs []stats.Need `json:"needed_person"`
}

// A StatsSummary is what `stats --json` prints.
type StatsSummary struct {
	Since time.Time `json:"since,omitzero"`
	TotalsSummary
	// Unreadable counts the runs that are left out, because their logs cannot be read.
	Unreadable   int             `json:"unreadable"`
	Loops        []TotalsSummary `json:"by_loop"`
	Agents       []TotalsSummary `json:"by_agent"`
	Repositories []TotalsSummary `json:"by_repository,omitempty"`
}

// SummarizeStats returns the summary of a report on the runs since a time, which is zero for all of them.
func SummarizeStats(r stats.Report, since time.Time, unreadable int) StatsSummary {
	each := func(groups []stats.Group) []TotalsSummary {
		all := make([]TotalsSummary, len(groups))
		for i, g := range groups {
			all[i] = summarizeTotals(cmp.Or(g.Name, noAgent), g.Totals)
		}
		return all
	}
	return StatsSummary{since, summarizeTotals("", r.Totals), unreadable, each(r.Loops), each(r.Agents), each(r.Repositories)}
}

// noAgent names the group of the runs that have no agent, or none yet.
const noAgent = "(none)"

func summarizeTotals(name string, t stats.Totals) TotalsSummary {
	sum := TotalsSummary{
		Name: name, Runs: t.Runs, ChildRuns: t.Children, Done: t.Done, Escalated: t.Escalated, Stopped: t.Stopped, Cancelled: t.Cancelled, Working: t.Working,
		Attempts: t.Attempts, Cost: charged(t.Spend), CostKnown: t.Spend.Known(), Tokens: t.Spend.Tokens, Seconds: seconds(t.Worked),
		Merged: t.Merged, Edited: t.Edited, Closed: t.Closed, Open: t.Open, Needs: append([]stats.Need{}, t.Needs...),
	}
	if rate, ok := t.MergeRate(); ok {
		sum.MergeRate = &rate
	}
	if cost, ok := t.CostPerMerge(); ok {
		sum.CostPerMerge = &cost
	}
	return sum
}

func seconds(d spec.Duration) float64 { return float64(d.Std().Milliseconds()) / 1000 }

// Stats shows a report on the runs since a time, which is zero for all of them.
func Stats(r stats.Report, since time.Time) string {
	var b strings.Builder
	b.WriteString(Count(r.Runs, "run") + period(since))
	if r.Children > 0 {
		fmt.Fprintf(&b, ", %d of them for items or as children", r.Children)
	}
	fmt.Fprintf(&b, ": %s, cost %s, %s of work.\n", Count(r.Attempts, "attempt"), Cost(r.Spend), r.Worked.Rounded())
	if r.Merged+r.Closed+r.Open > 0 {
		fmt.Fprintf(&b, "Results: %d merged (%d after edits), %d closed, %d open.%s\n", r.Merged, r.Edited, r.Closed, r.Open, yield(r.Totals))
	}
	b.WriteString(groupTable("REPOSITORY", r.Repositories) + groupTable("LOOP", r.Loops) + groupTable("AGENT", r.Agents))
	if strings.Contains(b.String(), "~") {
		b.WriteString("\nA cost with ~ is partly estimated or unknown.\n")
	}
	if len(r.Needs) > 0 {
		rows := []string{"RUNS\tNEEDED A PERSON BECAUSE"}
		for _, need := range r.Needs {
			rows = append(rows, fmt.Sprintf("%d\t%s", need.Runs, needText(need.Reason)))
		}
		b.WriteString("\n" + columns(rows))
	}
	return markdown.LogText(b.String())
}

func period(since time.Time) string {
	if since.IsZero() {
		return ""
	}
	return " since " + since.UTC().Format("2006-01-02 15:04 UTC")
}

// NoRuns says that a period has no runs. here says that only the local repository was read.
func NoRuns(since time.Time, here bool) string {
	if here {
		return "No runs" + period(since) + ". --remote looks at the runs on GitHub.\n"
	}
	return "No runs" + period(since) + ".\n"
}

// yield returns the sentences on the merge rate and its cost, each after a space, as far as those are known.
func yield(t stats.Totals) (text string) {
	if _, ok := t.MergeRate(); ok {
		text = " The merge rate is " + mergeRate(t) + "."
	}
	if _, ok := t.CostPerMerge(); ok {
		text += " Each merge cost " + costPerMerge(t) + "."
	}
	return text
}

func needText(reason loop.Reason) string {
	switch reason {
	case stats.NeedsReview:
		return "a result waited for approval"
	case stats.NeedsGate:
		return "a stage waited at its gate"
	default:
		return cmp.Or(reasons[reason], plain(string(reason)))
	}
}

func groupTable(title string, groups []stats.Group) string {
	if len(groups) == 0 {
		return ""
	}
	rows := []string{title + "\tRUNS\tDONE\tESCALATED\tSTOPPED\tCANCELLED\tWORKING\tATTEMPTS\tCOST\tTIME\tMERGED\tCLOSED\tOPEN\tRATE\tPER MERGE"}
	for _, g := range groups {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%d\t%d\t%d\t%s\t%s", markdown.OneLine(cmp.Or(g.Name, noAgent), maxName),
			g.Runs, g.Done, g.Escalated, g.Stopped, g.Cancelled, g.Working, g.Attempts, shortCost(g.Spend), g.Worked.Rounded(),
			g.Merged, g.Closed, g.Open, mergeRate(g.Totals), costPerMerge(g.Totals)))
	}
	return "\n" + columns(rows)
}

// maxName bounds a name in a table.
const maxName = 70

// columns aligns rows whose cells are separated by tabs.
func columns(rows []string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, row)
	}
	_ = w.Flush()
	return b.String()
}

func mergeRate(t stats.Totals) string {
	if rate, ok := t.MergeRate(); ok {
		return fmt.Sprintf("%.0f%%", 100*rate)
	}
	return "-"
}

func costPerMerge(t stats.Totals) string {
	if cost, ok := t.CostPerMerge(); ok {
		return roughly(t.Spend) + cost.String()
	}
	return "-"
}

// shortCost is Cost for a table.
func shortCost(spend verdict.Spend) string {
	if charged(spend) == nil {
		return "unknown"
	}
	return roughly(spend) + spend.Charged().String()
}

func roughly(spend verdict.Spend) string {
	if spend.Known() {
		return ""
	}
	return "~"
}
