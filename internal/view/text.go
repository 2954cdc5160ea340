// Package view turns a run's state into words: Markdown for GitHub and for the
// agent's history, plain text for a terminal, and JSON for programs.
//
// Text from people, agents and checks reaches Markdown only through package
// markdown, so that it cannot mention anyone, close an issue, load
// an image or pass for one of our markers.
package view

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// Short abbreviates a commit's id.
func Short(sha string) string { return sha[:min(len(sha), 7)] }

// Count returns a number with its noun, such as "2 attempts".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// A style shows a name, a path or a command in one kind of output.
type style func(string) string

func plain(text string) string { return markdown.OneLine(text, 300) }

// quoted marks a name even in plain text, because some names are whole commands.
func (code style) quoted() style {
	if code("") == "" {
		return markdown.Code
	}
	return code
}

func (code style) list(items []string, most, total int) string {
	shown := make([]string, min(len(items), most))
	for i := range shown {
		shown[i] = code(spec.Headline(items[i], 80))
	}
	if more := total - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}

// latest returns the last items of a list, and words such as "2 earlier attempts" for the rest, or "".
func latest[T any](all []T, most int, noun string) (shown []T, rest string) {
	if hidden := len(all) - most; hidden > 0 {
		return all[hidden:], Count(hidden, "earlier "+noun)
	}
	return all, ""
}

// notShown returns a paragraph on the rest of a list, if there is any.
func notShown(rest string) string {
	if rest == "" {
		return ""
	}
	return "Not shown: " + rest + ".\n\n"
}

func indent(text, by string) string { return by + strings.ReplaceAll(text, "\n", "\n"+by) }
