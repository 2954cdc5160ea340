package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"
)

// boardHistory is the dashboard's section on the last days.
func boardHistory(h ledger.History) string {
	if len(h.Days) == 0 {
		return ""
	}
	t := h.Totals()
	text := fmt.Sprintf("In the %d days up to %s (UTC): %s, %d of them done, for %s.", ledger.DaysKept, h.Today, Count(t.Runs, "run"), t.Done, Cost(t.Spend))
	if t.Merged+t.Closed+len(h.Open) > 0 {
		text += fmt.Sprintf(" Pull requests: %d merged, %d closed, and %d open now.%s", t.Merged, t.Closed, len(h.Open), yield(t))
	}
	text = strings.NewReplacer("$", `\$`, "~", "about ").Replace(text)
	return fmt.Sprintf("\n## Last %d days\n\n%s\n\n%s\nA run counts on the day that it last changed. `looptick stats` has more.\n", ledger.DaysKept, text, dayChart(h))
}

// dayChart has a bar for each day from the first that had a run. It shows spend, or runs if no cost is known.
func dayChart(h ledger.History) string {
	title, value := "Spend (USD)", func(d ledger.Day) float64 { return float64(d.Spend.Charged()) }
	if h.Totals().Spend.Charged() == 0 {
		title, value = "Runs", func(d ledger.Day) float64 { return float64(d.Runs) }
	}
	var labels, values []string
	most := 0.01
	date, _ := time.Parse(time.DateOnly, h.Days[0].Day)
	for ; date.Format(time.DateOnly) <= h.Today && len(labels) < ledger.DaysKept; date = date.AddDate(0, 0, 1) {
		v := 0.0
		if i := slices.IndexFunc(h.Days, func(d ledger.Day) bool { return d.Day == date.Format(time.DateOnly) }); i >= 0 {
			v = value(h.Days[i])
		}
		labels, values, most = append(labels, date.Format(`"01-02"`)), append(values, strconv.FormatFloat(v, 'f', 2, 64)), max(most, v)
	}
	// At Mermaid's usual width, thirty labels would overlap.
	return fmt.Sprintf("```mermaid\n%%%%{init: {\"xyChart\": {\"width\": 1400, \"height\": 400}}}%%%%\nxychart-beta\n  x-axis [%s]\n  y-axis %q 0 --> %.2f\n  bar [%s]\n```\n",
		strings.Join(labels, ", "), title, most, strings.Join(values, ", "))
}
