package view

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Cost shows a spend. What was not reported is an estimate or unknown, never $0.
func Cost(spend verdict.Spend) string {
	var parts []string
	if spend.Reported > 0 || spend.Known() {
		parts = append(parts, spend.Reported.String())
	}
	if spend.Estimated > 0 {
		parts = append(parts, "an estimated "+spend.Estimated.String())
	}
	if spend.Unknown > 0 {
		parts = append(parts, "unknown")
	}
	text := strings.Join(parts, " + ")
	if spend.Assumed > 0 {
		text += fmt.Sprintf(" (counted as %s)", spend.Charged())
	}
	return text
}

// spent compares what a run has used with its limits.
func spent(s loop.State) string {
	if s.Request != nil {
		return "nothing" // The limits are not known yet.
	}
	if s.IsCampaign() {
		return campaignSpent(s)
	}
	l, spend := s.Def.Limits, s.Spent()
	parts := []string{
		fmt.Sprintf("%d of %s", s.Attempts, Count(l.Attempts, "attempt")),
		fmt.Sprintf("%s of %s", Cost(spend), l.Cost),
	}
	if spend.Unknown > 0 {
		parts[1] = fmt.Sprintf("cost %s, limit %s", Cost(spend), l.Cost)
	}
	if l.Tokens > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d tokens", spend.Tokens, l.Tokens))
	} else if spend.Tokens > 0 {
		parts = append(parts, Count(spend.Tokens, "token"))
	}
	parts = append(parts, s.Worked.Rounded().String()+" of work")
	if s.Signals.Errors > 0 {
		parts = append(parts, Count(s.Signals.Errors, "error"))
	}
	if n := spend.Unmetered.ByProgram; n > 0 {
		parts = append(parts, Count(n, "call")+" outside the key proxy, bounded by what the program reported")
	}
	if n := spend.Unmetered.ByTime; n > 0 {
		parts = append(parts, Count(n, "call")+" outside the key proxy, bounded only by time")
	}
	return strings.Join(parts, " · ")
}

func spentLine(s loop.State) string {
	return "**Spent:** " + spent(s)
}

// charged returns a spend for JSON output. It is nil, never 0, if the cost is unknown.
func charged(spend verdict.Spend) *spec.USD {
	if spend.Unknown > 0 && spend.Charged() == 0 {
		return nil
	}
	return new(spend.Charged())
}
