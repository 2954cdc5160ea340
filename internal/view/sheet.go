package view

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/markdown"
)

// A Sheet is a short page that is written once, and read as a comment or in a
// terminal. Whatever it is given stays text.
type Sheet struct{ markdown, terminal []string }

const maxParagraph = 3000

func (s *Sheet) add(markdown, terminal string) {
	s.markdown, s.terminal = append(s.markdown, markdown), append(s.terminal, terminal)
}

// Heading adds a heading.
func (s *Sheet) Heading(text string) {
	s.add("### "+markdown.Sentence(text, maxParagraph), markdown.OneLine(text, maxParagraph))
}

// Say adds a paragraph, unless it is empty.
func (s *Sheet) Say(text string) {
	if text != "" {
		s.add(markdown.Sentence(text, maxParagraph), markdown.OneLine(text, maxParagraph))
	}
}

// List adds items under a title, unless there are none.
func (s *Sheet) List(title string, items []string) {
	if len(items) == 0 {
		return
	}
	body, terminal := markdown.Sentence(title, maxParagraph)+"\n", title
	for _, item := range items {
		body += "\n- " + markdown.Sentence(item, maxParagraph)
		terminal += "\n  - " + markdown.OneLine(item, maxParagraph)
	}
	s.add(body, terminal)
}

// File adds a file's whole text.
func (s *Sheet) File(text string) {
	s.add(strings.TrimSpace(markdown.Block(text, len(text))), indent(strings.TrimSpace(text), "    "))
}

// Markdown returns the sheet as a comment.
func (s *Sheet) Markdown() string { return strings.Join(s.markdown, "\n\n") }

// String returns the sheet for a terminal.
func (s *Sheet) String() string { return markdown.LogText(strings.Join(s.terminal, "\n\n")) }
