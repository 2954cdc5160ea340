package view

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A point is one measurement on a chart. Attempt 0 is the starting commit.
type point struct {
	attempt int
	value   float64
	kept    bool
}

type series struct {
	title  string
	points []point
	target *float64
	whole  bool // its values are counts
}

const maxPanels = 4

func seriesOf(s loop.State) (all []series) {
	add := func(panel series, value func(verdict.Verdict) (float64, bool)) {
		if v, ok := value(*s.Baseline); ok {
			panel.points = []point{{0, v, true}}
		}
		for _, t := range s.Trials {
			if t.Verdict == nil || t.Repeat() {
				continue
			}
			if v, ok := value(*t.Verdict); ok {
				panel.points = append(panel.points, point{t.Attempt, v, t.Outcome.Kept})
			}
		}
		if len(panel.points) > 1 && len(all) < maxPanels {
			all = append(all, panel)
		}
	}
	if s.Baseline == nil {
		return nil
	}
	for _, c := range s.Def.Verify {
		if m := c.Metric; m != nil {
			add(series{title: plain(spec.Headline(c.Name, 45)) + " (" + better(*m) + ")", target: m.Target}, func(v verdict.Verdict) (float64, bool) {
				samples := v.Result(c.Name).Samples
				return verdict.Mean(samples), len(samples) > 0
			})
		}
	}
	add(series{title: "Passing tests", whole: true}, func(v verdict.Verdict) (float64, bool) {
		passed, ran := testsOf(v)
		return float64(passed), ran > 0
	})
	return all
}

// The chart's measures, in pixels.
const (
	chartWidth          = 640
	panelHeight         = 190
	plotLeft, plotRight = 72, 610
	plotTop, plotBottom = 44, 148
)

// The background is left clear, and each colour has a contrast of at least 4 to 1
// on white and on GitHub's dark grey, since an image cannot know the page's theme.
const (
	inkColour    = "#767e89"
	keptColour   = "#2f7de1"
	lostColour   = "#d1563a"
	targetColour = "#23924a"
)

// Chart draws a run's metrics and passing tests by attempt, as SVG. It is "" for
// a run that has no two measurements to compare.
func Chart(s loop.State) string {
	all := seriesOf(s)
	if len(all) == 0 {
		return ""
	}
	height := len(all)*panelHeight + 24
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="sans-serif" font-size="12" fill="%s">`+"\n",
		chartWidth, height, inkColour)
	fmt.Fprintf(&b, "<title>Measurements by attempt</title>\n")
	for i, panel := range all {
		fmt.Fprintf(&b, `<g transform="translate(0 %d)">`+"\n%s</g>\n", i*panelHeight, panel.draw(s.Attempts))
	}
	y := float64(height - 16)
	fmt.Fprintf(&b, `%s<text x="%d" y="%.0f">kept</text>%s<text x="%d" y="%.0[3]f">not kept</text>`, dot(plotLeft, y, true), plotLeft+10, y+4, dot(plotLeft+64, y, false), plotLeft+74)
	return b.String() + "\n</svg>\n"
}

func dot(x, y float64, kept bool) string {
	if kept {
		return fmt.Sprintf(`<circle cx="%.1f" cy="%.1f" r="4" fill="%s"/>`, x, y, keptColour)
	}
	return fmt.Sprintf(`<path d="M%.1f %.1f m-4 -4 l8 8 m0 -8 l-8 8" stroke="%s" stroke-width="2"/>`, x, y, lostColour)
}

// span returns the values at the bottom and the top of the panel.
func (p series) span() (low, high float64) {
	var values []float64
	for _, pt := range p.points {
		values = append(values, pt.value)
	}
	if p.target != nil {
		values = append(values, *p.target)
	}
	low, high = slices.Min(values), slices.Max(values)
	if p.whole {
		return 0, max(high, 1)
	}
	if low == high {
		margin := max(1, math.Abs(high)/10)
		return low - margin, high + margin
	}
	return low, high
}

func (p series) draw(attempts int) string {
	low, high := p.span()
	x := func(attempt int) float64 { return plotLeft + (plotRight-plotLeft)*float64(attempt)/float64(attempts) }
	y := func(value float64) float64 { return plotBottom - (plotBottom-plotTop)*(value-low)/(high-low) }

	var b strings.Builder
	fmt.Fprintf(&b, `<text x="8" y="20" font-size="14" font-weight="bold">%s</text>`+"\n", html.EscapeString(p.title))
	for _, value := range []float64{low, high} {
		fmt.Fprintf(&b, `<path d="M%d %.1f H%d" stroke="%s" stroke-opacity=".35"/><text x="%d" y="%.1f" text-anchor="end">%.5g</text>`+"\n",
			plotLeft, y(value), plotRight, inkColour, plotLeft-10, y(value)+4, value)
	}
	for attempt := 0; attempt <= attempts; attempt += 1 + attempts/13 {
		label := fmt.Sprint(attempt)
		if attempt == 0 {
			label = "start"
		}
		fmt.Fprintf(&b, `<text x="%.1f" y="%d" text-anchor="middle">%s</text>`, x(attempt), plotBottom+22, label)
	}
	if p.target != nil {
		fmt.Fprintf(&b, `<path d="M%d %.1f H%d" stroke="%s" stroke-width="1.5" stroke-dasharray="6 4"/><text x="%[3]d" y="20" text-anchor="end" fill="%[4]s">- - target %s</text>`,
			plotLeft, y(*p.target), plotRight, targetColour, verdict.Number(*p.target))
	}
	// The line is the best so far, so it steps only where an attempt was kept.
	line, dots := "", ""
	for _, pt := range p.points {
		dots += dot(x(pt.attempt), y(pt.value), pt.kept)
		if pt.kept && line == "" {
			line = fmt.Sprintf("M%.1f %.1f", x(pt.attempt), y(pt.value))
		} else if pt.kept {
			line += fmt.Sprintf(" H%.1f V%.1f", x(pt.attempt), y(pt.value))
		}
	}
	if line != "" {
		fmt.Fprintf(&b, "\n"+`<path d="%s H%d" fill="none" stroke="%s" stroke-width="2"/>`, line, plotRight, keptColour)
	}
	return b.String() + dots + "\n"
}
