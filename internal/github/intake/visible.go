package intake

import (
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
)

// hidden lists the parts of Markdown that GitHub does not show, each with its replacement.
var hidden = []struct {
	part *lazyregexp.Regexp
	left string
}{
	{lazyregexp.MustCompile(`(?s)<!--.*?(-->|$)`), ""},
	{lazyregexp.MustCompile(`(?s)<\?.*?\?>|<!\[CDATA\[.*?\]\]>|<![A-Za-z][^>]*>`), ""},
	{lazyregexp.MustCompile(`!\[[^\]]+\]([(\[])`), "![]$1"},                                // a picture's description
	{lazyregexp.MustCompile(`(\]\(\S*)\s+(?:"[^"]*"|'[^']*'|\([^)]*\))\s*\)`), "$1)"},      // a link's title
	{lazyregexp.MustCompile(`(?m)^ {0,3}\[[^\]]+\]:\s*(?:#|<>)(?:\s.*)?$`), ""},            // a definition that serves as a comment
	{lazyregexp.MustCompile(`(?m)^( {0,3}\[[^\]]+\]:\s*\S+)\s+["'(].*["')][ \t]*$`), "$1"}, // a definition's title
}

var (
	codeNumber = lazyregexp.MustCompile(`\x00\d+\x01`)
	entity     = lazyregexp.MustCompile(`&#?\w+;`)

	linkDefinition = lazyregexp.MustCompile(`(?m)^ {0,3}(\[[^\]]+\]):[ \t]*\S+[ \t]*$`)

	tag       = lazyregexp.MustCompile(`<[A-Za-z][\w-]*\s(?:"[^"]*"|'[^']*'|[^<>"'])*>`)
	attribute = lazyregexp.MustCompile(`\s+([A-Za-z_:][\w.:-]*)(\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+))?`)
	strictTag = lazyregexp.MustCompile(`^<[\w-]+(?:` + attribute.String() + `)*[ \t]*/?>$`)
)

// Visible returns Markdown without the parts that a person who read it on
// GitHub did not see. Code is shown as it is typed, so it is kept.
func Visible(markdown string) string {
	markdown = blanked(markdown)
	codes := codeIn(markdown)
	slices.SortFunc(codes, func(a, b code) int { return a.Start - b.Start })
	// While the hidden parts are taken out, each piece of code is a number between
	// control characters, of which blanked has left none.
	var prose strings.Builder
	from := 0
	for i, c := range codes {
		fmt.Fprintf(&prose, "%s\x00%d\x01", markdown[from:c.Start], i)
		from = c.Start + len(strings.TrimSuffix(markdown[c.Start:c.Stop], "\n"))
	}
	shown := codeNumber.ReplaceAllStringFunc(visibleProse(prose.String()+markdown[from:]), func(number string) string {
		i, _ := strconv.Atoi(strings.Trim(number, "\x00\x01")) // The loop above wrote the number.
		typed := strings.TrimSuffix(markdown[codes[i].Start:codes[i].Stop], "\n")
		if !codes[i].info {
			return typed
		}
		// Only the first word after a fence means anything, and none is shown.
		language, _ := firstWord(typed)
		return strings.ToValidUTF8(language[:min(len(language), 20)], "")
	})
	return strings.TrimSpace(strings.ReplaceAll(shown, string(blank), ""))
}

func visibleProse(text string) string {
	text = entity.ReplaceAllStringFunc(text, func(name string) string {
		if blanked(html.UnescapeString(name)) == string(blank) {
			return string(blank)
		}
		return name
	})
	// Taking one part out can put another together.
	for before := ""; text != before; {
		before = text
		for _, h := range hidden {
			text = h.part.ReplaceAllString(text, h.left)
		}
		text = tag.ReplaceAllStringFunc(text, bareTag)
	}
	// A link's definition shows only through a use of it.
	used := strings.ToLower(linkDefinition.ReplaceAllString(text, ""))
	return linkDefinition.ReplaceAllStringFunc(text, func(line string) string {
		if strings.Contains(used, strings.ToLower(linkDefinition.FindStringSubmatch(line)[1])) {
			return line
		}
		return ""
	})
}

// bareTag drops a tag's attributes except href and src. Text between "<" and ">" that may be prose
// keeps its words.
func bareTag(text string) string {
	strict := strictTag.MatchString(text)
	return attribute.ReplaceAllStringFunc(text, func(whole string) string {
		m := attribute.FindStringSubmatch(whole)
		if name := strings.ToLower(m[1]); name == "href" || name == "src" || m[2] == "" && !strict {
			return whole
		}
		return ""
	})
}

// blank replaces each invisible character, since those can hide text. It is removed last, because its
// neighbours could otherwise join to close an HTML comment.
const blank = '\u200b'

func blanked(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector) {
			return blank
		}
		return r
	}, output.Newlines(text))
}
