package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/markdown"
)

// A Level says how much a finding matters.
type Level string

// The levels of a finding.
const (
	OK      Level = "ok"
	Note    Level = "note"
	Problem Level = "problem"
)

// A Finding is one line of a preflight or a recheck.
type Finding struct {
	Level  Level  `json:"level"`
	Topic  string `json:"topic"`
	Text   string `json:"text"`
	Output string `json:"output,omitempty"`
}

// Findings are all that a preflight or a recheck found.
type Findings []Finding

// Problems counts the findings that need fixing.
func (all Findings) Problems() int {
	return len(slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return f.Level != Problem }))
}

func (all Findings) String() string {
	var b strings.Builder
	for _, f := range all {
		fmt.Fprintf(&b, "%-8s %s: %s\n", f.Level, f.Topic, f.Text)
		if f.Output != "" {
			b.WriteString(indent(markdown.Excerpt(f.Output, 600), "         │ ") + "\n")
		}
	}
	return markdown.LogText(b.String())
}
