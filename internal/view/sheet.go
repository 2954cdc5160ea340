package view

import "strings"

// A Sheet is a short page that is written once, and read as a comment or in a
// terminal. Whatever it is given stays text.
type Sheet struct{ markdown, terminal []string }

const maxParagraph = 3000

func (s *Sheet) add(markdown, terminal string) {
	s.markdown, s.terminal = append(s.markdown, markdown), append(s.terminal, terminal)
}

// sentence is prose that keeps its code spans.
func sentence(text string) string {
	parts := strings.Split(oneLine(text, maxParagraph), "`")
	for i, part := range parts {
		if parts[i] = inertProse.Replace(part); i%2 == 1 && i < len(parts)-1 && strings.TrimSpace(part) != "" {
			parts[i] = " " + Code(part) + " " // so that two spans never touch
		}
	}
	return strings.NewReplacer("( `", "(`", "` )", "`)", "` .", "`.", "` ,", "`,", "` ;", "`;", "` :", "`:").Replace(strings.Join(strings.Fields(strings.Join(parts, "")), " "))
}

// Heading adds one.
func (s *Sheet) Heading(text string) { s.add("### "+sentence(text), oneLine(text, maxParagraph)) }

// Say adds a paragraph, unless it is empty.
func (s *Sheet) Say(text string) {
	if text != "" {
		s.add(sentence(text), oneLine(text, maxParagraph))
	}
}

// List adds items under a title, unless there are none.
func (s *Sheet) List(title string, items []string) {
	if len(items) == 0 {
		return
	}
	markdown, terminal := sentence(title)+"\n", title
	for _, item := range items {
		markdown += "\n- " + sentence(item)
		terminal += "\n  - " + oneLine(item, maxParagraph)
	}
	s.add(markdown, terminal)
}

// File adds a file's whole text.
func (s *Sheet) File(text string) {
	s.add(strings.TrimSpace(Block(text, len(text))), indent(strings.TrimSpace(text), "    "))
}

// Markdown returns the sheet as a comment.
func (s *Sheet) Markdown() string { return strings.Join(s.markdown, "\n\n") }

// String returns the sheet for a terminal.
func (s *Sheet) String() string { return LogText(strings.Join(s.terminal, "\n\n")) }
