package session

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/view"
)

// verifierFeedback returns the verifier's result as plain text.
func verifierFeedback(f journal.Checked) string {
	text := "The verifier passed."
	if !f.Passed {
		text = "The verifier failed: " + f.Result.Cause
	} else if f.Unverified != "" {
		text = "The verifier passed, but " + f.Unverified + ". The work is not verified."
	}
	return strings.TrimSpace(text + "\n" + f.Result.Output)
}

// latestTurnBytes is large enough for the whole of a verifier's feedback.
const latestTurnBytes = 7000

// history renders a loop's summary and its latest turns as Markdown for a model. Each text of the last
// turn is cut to last bytes, and earlier turns are cut shorter.
func history(st *journal.State, turns, last int) string {
	var b strings.Builder
	part := func(title, text string, limit int) {
		fmt.Fprintf(&b, "%s\n\n%s\n\n", title, strings.TrimSpace(markdown.Block(output.Cut(text, limit), limit)))
	}
	if st.Summary.Text != "" {
		part("## Summary of the earlier work", st.Summary.Text, view.MaxNote)
	}
	shown := st.Turns[max(len(st.Turns)-turns, 0):]
	if left := st.Iterations - len(shown); left > 0 {
		fmt.Fprintf(&b, "Not shown: the first %s.\n\n", view.Count(left, "action"))
	}
	for i, t := range shown {
		limit := 800
		if i == len(shown)-1 {
			limit = last
		}
		part(fmt.Sprintf("## Action %d", t.Iteration), string(t.Action), limit)
		part("What came of it, by the agent's own account:", string(t.Observation), limit)
		if t.Checked != nil {
			part("The verifier:", verifierFeedback(*t.Checked), limit)
		}
	}
	if b.Len() == 0 {
		return "No action has been taken yet.\n"
	}
	return strings.TrimSuffix(b.String(), "\n")
}
