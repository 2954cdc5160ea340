package view

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/stats"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// A RunRow is one run of `runs --json`. Its figures leave out its children's, which have rows of their own.
type RunRow struct {
	Repository string      `json:"repository,omitempty"`
	ID         string      `json:"id"`
	Run        int         `json:"run"`
	Loop       string      `json:"loop"`
	Parent     string      `json:"parent,omitempty"`
	Agent      string      `json:"agent"`
	Goal       string      `json:"goal"`
	Phase      loop.Phase  `json:"phase"`
	Reason     loop.Reason `json:"reason"`
	Began      time.Time   `json:"began_at"`
	Updated    time.Time   `json:"updated_at"`

	Attempts  int       `json:"attempts"`
	Cost      *spec.USD `json:"cost_usd"`
	CostKnown bool      `json:"cost_known"`
	Tokens    int       `json:"tokens"`
	Seconds   float64   `json:"seconds"`

	Needs []loop.Reason `json:"needed_person"`
	Pulls []PullRow     `json:"pull_requests"`
}

// A PullRow is a pull request that has a run's work. It has no number if the result is only on a branch.
type PullRow struct {
	Number  int       `json:"number,omitempty"`
	Commit  string    `json:"commit"`
	Outcome loop.Fate `json:"outcome"`
}

// RunRows is RunTable for programs.
func RunRows(runs []stats.Run) []RunRow {
	rows := make([]RunRow, len(runs))
	for i, r := range runs {
		rows[i] = RunRow{
			Repository: r.Repository, ID: r.ID, Run: r.Number, Loop: r.Loop, Parent: r.Parent, Agent: r.Agent, Goal: r.Goal,
			Phase: r.Phase, Reason: r.Reason, Began: r.Began, Updated: r.Updated,
			Attempts: r.Attempts, Cost: charged(r.Spend), CostKnown: r.Spend.Known(), Tokens: r.Spend.Tokens, Seconds: seconds(r.Worked),
			Needs: append([]loop.Reason{}, r.Needs...), Pulls: []PullRow{},
		}
		for _, p := range r.Pulls {
			rows[i].Pulls = append(rows[i].Pulls, PullRow{p.Number, p.Commit, p.Fate})
		}
	}
	return rows
}

// RunTable shows runs one to a line.
func RunTable(runs []stats.Run) string {
	rows := []string{"RUN\tBEGAN (UTC)\tAGENT\tPHASE\tATTEMPTS\tCOST\tTIME\tRESULT"}
	for _, r := range runs {
		phase := string(r.Phase)
		if r.Reason != "" {
			phase += ": " + string(r.Reason)
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%d\t%s\t%s\t%s", markdown.OneLine(r.Repository+" "+r.Address().String(), 3*maxName), r.Began.UTC().Format("2006-01-02 15:04"),
			markdown.OneLine(cmp.Or(r.Agent, noAgent), maxName/2), markdown.OneLine(phase, maxName), r.Attempts, shortCost(r.Spend), r.Worked.Rounded(), cmp.Or(fates(r), "-")))
	}
	return markdown.LogText(columns(rows))
}

func fates(r stats.Run) string {
	var all []string
	for _, p := range r.Pulls {
		name := Short(p.Commit)
		if p.Number != 0 {
			name = "#" + strconv.Itoa(p.Number)
		}
		all = append(all, markdown.OneLine(name+" "+string(p.Fate), maxName))
	}
	return strings.Join(all, ", ")
}

// WriteRunsCSV writes runs for a spreadsheet. An unknown cost is empty.
func WriteRunsCSV(to io.Writer, runs []stats.Run) error {
	records := [][]string{{
		"repository", "id", "run", "loop", "parent", "agent", "goal", "phase", "reason", "began_at", "updated_at",
		"attempts", "cost_usd", "cost_known", "tokens", "seconds", "needed_person", "pull_requests",
	}}
	decimal := func(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }
	for _, r := range runs {
		cost, needs := "", ""
		if c := charged(r.Spend); c != nil {
			cost = decimal(float64(*c))
		}
		for _, reason := range r.Needs {
			needs += " " + string(reason)
		}
		records = append(records, []string{
			inert(r.Repository), inert(r.ID), strconv.Itoa(r.Number), inert(r.Loop), inert(r.Parent), inert(r.Agent), inert(r.Goal), inert(string(r.Phase)), inert(string(r.Reason)),
			r.Began.UTC().Format(time.RFC3339), r.Updated.UTC().Format(time.RFC3339),
			strconv.Itoa(r.Attempts), cost, strconv.FormatBool(r.Spend.Known()), strconv.Itoa(r.Spend.Tokens), decimal(seconds(r.Worked)), inert(needs), inert(fates(r)),
		})
	}
	return csv.NewWriter(to).WriteAll(records)
}

// inert puts an apostrophe before whatever a spreadsheet could take for a formula. In some languages spreadsheets
// split cells at semicolons, so what follows one is treated as a cell too.
func inert(text string) string {
	parts := strings.Split(markdown.LogText(markdown.OneLine(text, 1<<20)), ";")
	for i, part := range parts {
		start := strings.TrimLeftFunc(part, func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
