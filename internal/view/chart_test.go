package view_test

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/view"
)

// measuredRun has a metric and a count of passing tests for the start and each attempt.
func measuredRun(metric []float64, passing []int) loop.State {
	def := spec.Blank()
	def.Verify = []spec.Check{{Name: "bench <ms> & co", Run: "x", Metric: &spec.Metric{Goal: spec.Min, Target: new(120.0)}}, {Name: "unit", Run: "y"}}
	d := loop.NewDraft(loop.Empty("speed"), now, "test")
	d.Add(loop.Started{Run: 1, Definition: def, Base: verdict.Commit{SHA: "base"}})
	d.Add(d.Claim(loop.Verify, loop.Holder{}, now))
	for n := range metric {
		if id := fmt.Sprint("commit", n); n > 0 {
			d.Add(loop.Executed{Attempt: n, Commit: verdict.Commit{SHA: id, Tree: id}})
		}
		d.Add(d.Assess(verdict.Verdict{Results: []verdict.Result{
			{Name: def.Verify[0].Name, Status: verdict.Failed, Samples: metric[n : n+1]},
			{Name: "unit", Status: verdict.Failed, Tests: &verdict.Tests{Passed: passing[n], Failed: 40 - passing[n]}},
		}}, now))
	}
	return d.State
}

func TestChart(t *testing.T) {
	s := measuredRun([]float64{212, 188, 199, 161, 170, 134, 126}, []int{22, 22, 25, 31, 31, 36, 39})
	svg := view.Chart(s)
	var chart struct {
		Panels []struct {
			Texts []string   `xml:"text"`
			Kept  []struct{} `xml:"circle"`
		} `xml:"g"`
	}
	if err := xml.Unmarshal([]byte(svg), &chart); err != nil || len(chart.Panels) != 2 {
		t.Fatalf("%v:\n%s", err, svg)
	}
	if metric := chart.Panels[0]; metric.Texts[0] != "bench <ms> & co (lower is better)" || len(metric.Kept) != 5 {
		t.Errorf("the metric's panel has %q and %d kept points", metric.Texts, len(metric.Kept))
	}
	if !strings.Contains(reader.Report(s, "", now), "/loops/pr-1/1/chart.svg?raw=true") {
		t.Error("the report does not show the chart")
	}
	t.Log(svg)
}

func TestChartEdges(t *testing.T) {
	if svg := view.Chart(measuredRun([]float64{5}, []int{1})); svg != "" {
		t.Errorf("one point makes a chart:\n%s", svg)
	}
	if svg := view.Chart(measuredRun([]float64{120, 120}, []int{0, 0})); strings.Contains(svg, "NaN") || strings.Contains(svg, "%!") {
		t.Errorf("a flat line is not drawn:\n%s", svg)
	}
}
