package agent

import (
	"strings"

	"github.com/looptick/looptick/internal/core/verdict"
)

// describedIn takes the tagged description out of a named agent's last message.
func describedIn(message string) (d verdict.Description, rest string) {
	// The longest part goes first, since it may quote the other tags.
	d.Text, rest = tagged(message, "pr-description")
	d.Commit, rest = tagged(rest, "commit-message")
	d.Title, rest = tagged(rest, "pr-title")
	// Agents like to put the tags in a fence, which is empty now.
	if before, fenced, ok := strings.Cut(rest, "```"); ok && d != (verdict.Description{}) && len(strings.Fields(strings.ReplaceAll(fenced, "`", ""))) <= 1 {
		rest = before
	}
	return d, strings.TrimSpace(rest)
}

// tagged returns what the last pair of tags holds, and the text without it.
func tagged(text, tag string) (inner, rest string) {
	opening, closing := "<"+tag+">", "</"+tag+">"
	end := strings.LastIndex(text, closing)
	start := strings.LastIndex(text[:max(end, 0)], opening)
	if start < 0 {
		return "", text
	}
	return strings.TrimSpace(text[start+len(opening) : end]), text[:start] + text[end+len(closing):]
}
