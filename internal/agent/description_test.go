package agent

import (
	"testing"

	"github.com/looptick/looptick/internal/core/verdict"
)

func TestADescriptionIsTakenOutOfTheLastMessage(t *testing.T) {
	const tags = "<pr-title>fix: add</pr-title>\n<commit-message>\nfix: add\n\nIt subtracted.\n</commit-message>\n<pr-description>\n## Why\n\n```go\na + b\n```\n</pr-description>"
	whole := verdict.Description{Title: "fix: add", Text: "## Why\n\n```go\na + b\n```", Commit: "fix: add\n\nIt subtracted."}
	for _, c := range []struct {
		message, rest string
		want          verdict.Description
	}{
		{"Fixed.\n\n" + tags, "Fixed.", whole},
		{"Fixed.\n\n````xml\n" + tags + "\n````", "Fixed.", whole},
		{tags + "\nBLOCKED: no key", "BLOCKED: no key", whole},
		{"I put it in <pr-title>.\n<pr-title>Add</pr-title>", "I put it in <pr-title>.", verdict.Description{Title: "Add"}},
		{"</pr-title> <pr-title>Unclosed ```", "</pr-title> <pr-title>Unclosed ```", verdict.Description{}},
	} {
		if got, rest := describedIn(c.message); got != c.want || rest != c.rest {
			t.Errorf("%q gives %+v and %q", c.message, got, rest)
		}
	}
}
