package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// wholeTrials is how many of the latest attempts a prompt tells in full.
const wholeTrials = 3

// Memory describes the run's attempts to an agent in about limit bytes, however many there were. The latest are shown
// in full. Older ones are condensed by a model, or else by rule. Discarded attempts are always listed.
func Memory(s loop.State, limit int) string {
	trials := slices.DeleteFunc(slices.Clone(s.Trials), func(t loop.Trial) bool { return t.Repeat() })
	older, code := trials[:max(0, len(trials)-wholeTrials)], style(markdown.Code)
	digested := 0
	var b strings.Builder
	if digest := s.Digest(); digest != nil {
		digested = digest.Attempt
		fmt.Fprintf(&b, "A model's account of the first %s:\n\n%s\n", Count(digested, "attempt"), Opening(digest.Text, limit/4))
	}
	b.WriteString(approaches("Kept", older, limit/8, func(t loop.Trial) bool { return t.Outcome.Kept && t.Attempt > digested }))
	b.WriteString(approaches("Discarded, so do not try these again", older, limit/3, func(t loop.Trial) bool { return !t.Outcome.Kept }))
	for _, t := range trials[len(older):] {
		fmt.Fprintf(&b, "Attempt %d%s changed %s: %s.\n\n", t.Attempt, code.by(t), code.changes(t.Changes, 5), code.outcome(t))
		if t.Summary != "" {
			b.WriteString(Opening(t.Summary, max(limit/8, 100)) + "\n")
		}
	}
	return strings.TrimSpace(b.String())
}

// approaches lists the matching trials, the latest first. Trials with the same change and outcome share a line.
func approaches(title string, trials []loop.Trial, limit int, match func(loop.Trial) bool) string {
	var order []string
	attempts, code := map[string][]string{}, style(markdown.Code)
	for _, t := range slices.Backward(trials) {
		if !match(t) {
			continue
		}
		line := fmt.Sprintf("changed %s; %s", code.list(t.Changes.Paths, 2, t.Changes.Files), code.outcome(t))
		if t.Changes.Files == 0 {
			line = code.outcome(t)
		}
		if t.Summary != "" {
			line += "; it said " + code(spec.Headline(t.Summary, 80))
		}
		if attempts[line] == nil {
			order = append(order, line)
		}
		attempts[line] = append(attempts[line], label(t))
	}
	if len(order) == 0 {
		return ""
	}
	text := title + ":\n\n"
	for i, line := range order {
		item := fmt.Sprintf("- attempt %s: %s\n", style(plain).list(attempts[line], 3, len(attempts[line])), line)
		if len(text)+len(item) > limit && i > 0 {
			return text + fmt.Sprintf("- and %d more, in the history file\n\n", len(order)-i)
		}
		text += item
	}
	return text + "\n"
}
