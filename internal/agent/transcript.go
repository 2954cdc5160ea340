package agent

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
)

// These bound a transcript and its entries, in bytes.
const (
	MaxTranscript = 512 << 10
	maxMessage    = 8 << 10
	maxToolText   = 2 << 10
)

// maxDepth is how far the nested values of a tool's input are shown.
const maxDepth = 4

// A transcript is what a program has said and done, as plain text that is redacted and bounded.
type transcript struct {
	secrets secret.Set
	out     *output.Capture
	// pending is a message that arrives in pieces. It is redacted whole, since a secret may span two.
	pending strings.Builder
}

func newTranscript(secrets secret.Set) *transcript {
	return &transcript{secrets: secrets, out: output.New(strings.Clone)}
}

// add writes an entry. Its text is indented, so that none of it can pass for another entry.
func (t *transcript) add(heading, text string, limit int) {
	t.flush()
	excerpt := output.New(t.secrets.Redact)
	_, _ = io.WriteString(excerpt, strings.TrimSpace(text))
	entry := heading + "\n"
	for line := range strings.Lines(excerpt.Excerpt(limit)) {
		entry += strings.TrimRight("    "+line, " \n") + "\n"
	}
	_, _ = io.WriteString(t.out, entry)
}

func (t *transcript) flush() {
	text := t.pending.String()
	t.pending.Reset()
	t.said(text)
}

func (t *transcript) said(text string) {
	if strings.TrimSpace(text) != "" {
		t.add("says:", text, maxMessage)
	}
}

func (t *transcript) saying(piece string) {
	if t.pending.Len() < maxLine {
		t.pending.WriteString(piece)
	}
}

func (t *transcript) called(tool string, input json.RawMessage) {
	name := strings.Join(strings.Fields(output.Cut(t.secrets.Redact(tool), 100)), " ")
	t.add("calls "+name+":", readable(input, maxDepth), maxToolText)
}

func (t *transcript) returned(result string, failed bool) {
	if failed {
		t.add("gets an error:", result, maxToolText)
	} else if strings.TrimSpace(result) != "" {
		t.add("gets:", result, maxToolText)
	}
}

func (t *transcript) text() string {
	t.flush()
	return t.out.Excerpt(MaxTranscript)
}

// readable returns a JSON value without its quotes and escapes, in which a secret would not be recognised.
func readable(value json.RawMessage, depth int) string {
	var text string
	var list []json.RawMessage
	var fields map[string]json.RawMessage
	var lines []string
	switch {
	case json.Unmarshal(value, &text) == nil:
		return text
	case depth == 0 && len(value) > 20:
		return "…"
	case json.Unmarshal(value, &list) == nil:
		for _, item := range list {
			lines = append(lines, readable(item, depth-1))
		}
	case json.Unmarshal(value, &fields) == nil:
		// The short fields come first, so that a file's name comes before its content.
		for _, name := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(fields))), func(a, b string) int {
			return min(len(fields[a])/200, 1) - min(len(fields[b])/200, 1)
		}) {
			lines = append(lines, fmt.Sprintf("%s: %s", name, readable(fields[name], depth-1)))
		}
	default:
		return string(value)
	}
	return strings.Join(lines, "\n")
}
