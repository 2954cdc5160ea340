package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

func better(m spec.Metric) string {
	if m.Goal == spec.Min {
		return "lower is better"
	}
	return "higher is better"
}

// Demand tells the agent, in Markdown, what a check asks.
func Demand(c spec.Check) string {
	check := "The check " + markdown.Code(c.Name)
	if c.Quiet {
		return check + " must pass. You will be told only whether it did."
	}
	if c.Dir != "" {
		check += ", in " + markdown.Code(c.Dir) + ","
	}
	whole := func(text string) string { return ":\n\n" + strings.TrimSpace(markdown.Block(text, len(text))) }
	if needs := c.Needs(); needs != "" {
		check += " needs " + fmt.Sprintf(needs, markdown.Code(c.Subject()))
		if c.Serve != "" {
			return check + ", while this runs" + whole(c.Serve)
		}
		return check + "."
	}
	switch c.Kind() {
	case spec.KindGitHub:
		return fmt.Sprintf("%s needs GitHub's search for %s to find at most %d.", check, markdown.Code(c.GitHub), c.AtMost)
	case spec.KindCI:
		return fmt.Sprintf("%s needs the workflow %s to succeed.", check, markdown.Code(".github/workflows/"+c.CI))
	case spec.KindJudge:
		if len(c.Images) > 0 {
			check += " needs pictures in the folder LOOPTICK_ARTIFACTS that match " + style(markdown.Code).list(c.Images, 10, len(c.Images)) + ", and"
		}
		return check + " has another agent judge the change by this" + whole(c.Judge)
	case spec.KindManual:
		return check + " asks a person" + whole(c.Manual)
	default:
		if c.Name == c.Run {
			check = strings.Replace(check, "The check "+markdown.Code(c.Name), "This check", 1)
		}
		return check + demandOfCommand(c) + whole(c.Run)
	}
}

func demandOfCommand(c spec.Check) string {
	codes := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.PassExit), "[]"), " ", " or ")
	text := fmt.Sprintf(" must exit with %s within %s", codes, c.Timeout)
	if c.TolerateBase {
		text += ", unless the only tests that fail also fail on the base branch"
	}
	if m := c.Metric; m != nil {
		text += ". It prints a number, and " + better(*m)
		if m.Target != nil {
			text += "; the target is " + verdict.Target(*m)
		}
		text += ". An attempt is kept only if it beats the best by more than noise"
		if m.MinGain.Amount > 0 {
			text += ", and by " + verdict.Number(m.MinGain.Amount)
			if m.MinGain.Percent {
				text += "%"
			}
		}
	}
	return text
}

// Measured lists a verdict's numbers: tests, metrics, counts and scores. It holds
// no outside text.
func Measured(v verdict.Verdict) string {
	var parts []string
	if passed, all := testsOf(v); all > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d tests pass", passed, all))
	}
	for _, r := range v.Results {
		switch {
		case len(r.Samples) > 0 && slices.Min(r.Samples) != slices.Max(r.Samples):
			parts = append(parts, fmt.Sprintf("metric %s (%s to %s)", verdict.Number(verdict.Mean(r.Samples)), verdict.Number(slices.Min(r.Samples)), verdict.Number(slices.Max(r.Samples))))
		case len(r.Samples) > 0:
			parts = append(parts, "metric "+verdict.Number(r.Samples[0]))
		case r.Count != nil:
			parts = append(parts, fmt.Sprintf("count %d", *r.Count))
		case r.Score != nil:
			parts = append(parts, "score "+verdict.Number(*r.Score))
		}
	}
	return style(plain).list(parts, 4, len(parts))
}

func testsOf(v verdict.Verdict) (passed, all int) {
	for _, r := range v.Results {
		if r.Tests != nil {
			passed, all = passed+r.Tests.Passed, all+r.Tests.Passed+r.Tests.Failed
		}
	}
	return passed, all
}
