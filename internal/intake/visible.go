package intake

import (
	"html"
	"regexp"
	"strings"
	"unicode"
)

// hidden are the parts of Markdown that GitHub does not show, each with what is left of it.
var hidden = []struct {
	part *regexp.Regexp
	left string
}{
	{htmlComment, ""},
	{regexp.MustCompile(`(?s)<\?.*?\?>|<!\[CDATA\[.*?\]\]>|<![A-Za-z][^>]*>`), ""},
	// A tag's attributes, but for where it leads.
	{regexp.MustCompile(`(?i)\s(?:alt|title|aria-[\w-]+|data-[\w-]+|class|id|style|name)\s*=\s*(?:"[^"]*"|'[^']*')([^<>]*>)`), "$1"},
	{regexp.MustCompile(`!\[[^\]]+\]([(\[])`), "![]$1"},                                // a picture's description
	{regexp.MustCompile(`(\]\(\S*)\s+(?:"[^"]*"|'[^']*'|\([^)]*\))\s*\)`), "$1)"},      // a link's title
	{regexp.MustCompile(`(?m)^ {0,3}\[[^\]]+\]:\s*(?:#|<>)(?:\s.*)?$`), ""},            // a definition that serves as a comment
	{regexp.MustCompile(`(?m)^( {0,3}\[[^\]]+\]:\s*\S+)\s+["'(].*["')][ \t]*$`), "$1"}, // a definition's title
}

var (
	codeSpan = regexp.MustCompile("``[^\n]+?``|`[^`\n]+`")
	entity   = regexp.MustCompile(`&#?\w+;`)
)

// Visible returns Markdown without the parts that a person who read it on
// GitHub did not see. Code is shown as it is typed, so it is kept.
func Visible(markdown string) string {
	var shown, prose strings.Builder
	flush := func() {
		shown.WriteString(visibleProse(prose.String()))
		prose.Reset()
	}
	fence := ""
	for line := range strings.Lines(printable(markdown)) {
		opens := strings.TrimSpace(fenceLine.FindString(line))
		switch {
		case fence != "":
			shown.WriteString(line)
			if strings.HasPrefix(opens, fence) && strings.TrimSpace(line) == opens {
				fence = ""
			}
		case opens != "" && !strings.Contains(strings.TrimSpace(line)[len(opens):], "`") && !inComment(prose.String()):
			flush()
			// Only the first word after a fence means anything, and none is shown.
			language, _ := firstWord(strings.TrimSpace(strings.TrimSpace(line)[len(opens):]))
			fence = opens
			shown.WriteString(opens + language[:min(len(language), 20)] + "\n")
		default:
			prose.WriteString(line)
		}
	}
	flush()
	return strings.TrimSpace(shown.String())
}

func inComment(text string) bool {
	text = codeSpan.ReplaceAllString(text, "")
	return strings.LastIndex(text, "<!--") > strings.LastIndex(text, "-->")
}

// guarded stands for "<" in a code span, where it starts no comment or tag.
// printable has removed any that the text had.
const guarded = "\x00"

func visibleProse(text string) string {
	text = codeSpan.ReplaceAllStringFunc(text, func(span string) string { return strings.ReplaceAll(span, "<", guarded) })
	text = entity.ReplaceAllStringFunc(text, func(name string) string {
		if printable(html.UnescapeString(name)) == "" {
			return ""
		}
		return name
	})
	// Taking one part out can put another together.
	for before := ""; text != before; {
		before = text
		for _, h := range hidden {
			text = h.part.ReplaceAllString(text, h.left)
		}
	}
	return strings.ReplaceAll(text, guarded, "<")
}

// printable drops the characters that have no glyph, in which text can be smuggled.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, text)
}
