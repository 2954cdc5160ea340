package view

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// answers shows each of the agent's questions with a person's answer, in up to limit bytes apiece.
func answers(all []loop.Answer, limit int) string {
	var b strings.Builder
	for _, a := range all {
		fmt.Fprintf(&b, "The agent asked:\n\n%s\n", Opening(a.Question, limit))
		switch {
		case a.Approved:
			fmt.Fprintf(&b, "%s approved the work as it stood.\n\n", markdown.Code(a.By))
		case a.Text == "":
			fmt.Fprintf(&b, "%s let the run go on, and gave no answer.\n\n", markdown.Code(a.By))
		default:
			fmt.Fprintf(&b, "%s answered:\n\n%s\n", markdown.Code(a.By), Opening(a.Text, limit))
		}
	}
	return b.String()
}
