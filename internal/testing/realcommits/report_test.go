package realcommits_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
)

// evidence is what the measurements read of a result's evidence.
type evidence struct {
	Grade  string
	Doubts []doubt
}

type doubt struct {
	Kind  string
	Paths []string
}

// verdict returns the grade, with the kinds of doubt, so that each result is counted once.
func (e evidence) verdict() string {
	var kinds []string
	for _, d := range e.Doubts {
		kinds = append(kinds, d.Kind)
	}
	if len(kinds) == 0 {
		return e.Grade
	}
	slices.Sort(kinds)
	return e.Grade + " (" + strings.Join(slices.Compact(kinds), ", ") + ")"
}

func report(t *testing.T, rows []*row) {
	// A subtest that -run leaves out has no outcome.
	rows = slices.DeleteFunc(rows, func(r *row) bool { return r.Outcome == "" })
	if len(rows) == 0 {
		return
	}
	totals := map[string]int{}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, r := range rows {
		totals[r.Outcome]++
		detail, _, _ := strings.Cut(r.Detail, "\n")
		_, _ = fmt.Fprintf(table, "%s\t%.10s\t%s\t%.1fs\t%.60s\t%.60s\n", r.Project, r.Commit, r.Outcome, r.Seconds, r.Subject, detail)
	}
	must(t, table.Flush())
	printCounts("", totals, len(rows))
	grades := reportEvidence(rows)
	if totals[ineligible] == len(rows) {
		t.Error("no commit is eligible")
	}
	if *results != "" {
		data, err := json.MarshalIndent(map[string]any{"totals": totals, "grades": grades, "commits": rows}, "", " ")
		must(t, err)
		must(t, os.WriteFile(*results, append(data, '\n'), 0o644))
	}
}

// reportEvidence prints each doubt, the grades and their cost, and returns the count of each grade.
func reportEvidence(rows []*row) map[string]int {
	grades := map[string]int{}
	var runs, seconds []float64
	for _, r := range rows {
		if r.Evidence == nil {
			continue
		}
		grades[r.Evidence.verdict()]++
		if seconds = append(seconds, r.Seconds); r.ProbeRuns != nil {
			runs = append(runs, float64(*r.ProbeRuns))
		}
		for _, d := range r.Evidence.Doubts {
			fmt.Printf("doubt: %s %.10s %s: %s\n", r.Project, r.Commit, d.Kind, strings.Join(d.Paths, ", "))
		}
	}
	printCounts("graded ", grades, len(rows))
	printSpread("probe runs", runs)
	printSpread("seconds", seconds)
	return grades
}

func printCounts(prefix string, counts map[string]int, of int) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("%s%s: %d of %d\n", prefix, name, counts[name], of)
	}
}

func printSpread(what string, values []float64) {
	if n := len(values); n > 0 {
		slices.Sort(values)
		fmt.Printf("%s for a graded commit: median %.1f, greatest %.1f\n", what, (values[(n-1)/2]+values[n/2])/2, values[n-1])
	}
}
