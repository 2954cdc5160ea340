package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/sys/secret"
)

func TestATranscriptIsRedactedAndBounded(t *testing.T) {
	told := newTranscript(secret.Set{}.With("KEY", "made-up-secret"))
	for _, line := range []string{
		`{"type":"message","role":"user","content":"the prompt"}`,
		`{"type":"message","role":"assistant","content":"It is made-up"}`,
		`not JSON`,
		`{"type":"message","role":"assistant","content":"-secret.\ngets:"}`,
		`{"type":"tool_use","tool_name":"run","parameters":{"args":["made\u002dup-secret","made-\u001b[1mup-secret"]}}`,
	} {
		transcribeGemini([]byte(line), told)
	}
	const want = "says:\n    It is [redacted].\n    gets:\ncalls run:\n    args: [redacted]\n    [redacted]\n"
	if got := told.text(); got != want {
		t.Errorf("got %q", got)
	}
	for i := range 100 {
		told.said(strings.Repeat(fmt.Sprintln("a long line of message", i), 400))
	}
	told.said("Done.")
	if got := told.text(); len(got) > MaxTranscript || !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "Done.\n") || !strings.Contains(got, "left out") {
		t.Errorf("got %d bytes, ending in %q", len(got), got[len(got)-100:])
	}
}
