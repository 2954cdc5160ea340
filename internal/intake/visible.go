package intake

import (
	"html"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/lazy"
)

// hidden are the parts of Markdown that GitHub does not show, each with what is left of it.
var hidden = []struct {
	part *lazy.Regexp
	left string
}{
	{htmlComment, ""},
	{lazy.MustCompile(`(?s)<\?.*?\?>|<!\[CDATA\[.*?\]\]>|<![A-Za-z][^>]*>`), ""},
	{lazy.MustCompile(`!\[[^\]]+\]([(\[])`), "![]$1"},                                // a picture's description
	{lazy.MustCompile(`(\]\(\S*)\s+(?:"[^"]*"|'[^']*'|\([^)]*\))\s*\)`), "$1)"},      // a link's title
	{lazy.MustCompile(`(?m)^ {0,3}\[[^\]]+\]:\s*(?:#|<>)(?:\s.*)?$`), ""},            // a definition that serves as a comment
	{lazy.MustCompile(`(?m)^( {0,3}\[[^\]]+\]:\s*\S+)\s+["'(].*["')][ \t]*$`), "$1"}, // a definition's title
}

var (
	// Of an escape, a comment and a code span, the one that starts first wins.
	inline = lazy.MustCompile("\\\\[\\\\`]|(?s:<!--.*?(?:-->|$))|``[^\n]+?``|`[^`\n]+`")
	entity = lazy.MustCompile(`&#?\w+;`)

	linkDefinition = lazy.MustCompile(`(?m)^ {0,3}(\[[^\]]+\]):[ \t]*\S+[ \t]*$`)

	tag       = lazy.MustCompile(`<[A-Za-z][\w-]*\s(?:"[^"]*"|'[^']*'|[^<>"'])*>`)
	attribute = lazy.MustCompile(`\s+([A-Za-z_:][\w.:-]*)(\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+))?`)
	strictTag = lazy.MustCompile(`^<[\w-]+(?:` + attribute.String() + `)*[ \t]*/?>$`)
)

// Visible returns Markdown without the parts that a person who read it on
// GitHub did not see. Code is shown as it is typed, so it is kept.
func Visible(markdown string) string {
	var shown, prose strings.Builder
	flush := func() {
		shown.WriteString(visibleProse(prose.String()))
		prose.Reset()
	}
	code, commented := fence(""), false
	for line := range strings.Lines(blanked(markdown)) {
		switch opened, info := openedBy(line); {
		case code != "":
			shown.WriteString(line)
			code = code.after(line)
		case opened != "" && !commented:
			flush()
			// Only the first word after a fence means anything, and none is shown.
			language, _ := firstWord(info)
			code = opened
			shown.WriteString(string(opened) + strings.ToValidUTF8(language[:min(len(language), 20)], "") + "\n")
		default:
			prose.WriteString(line)
			commented = endsInComment(line, commented)
		}
	}
	flush()
	return strings.TrimSpace(strings.ReplaceAll(shown.String(), string(blank), ""))
}

func endsInComment(line string, startsInOne bool) bool {
	if startsInOne {
		line = "<!-- " + line
	}
	parts := inline.FindAllString(line, -1)
	return len(parts) > 0 && strings.HasPrefix(parts[len(parts)-1], "<") && !strings.HasSuffix(parts[len(parts)-1], "-->")
}

// In a code span, control characters stand for those that would start a hidden
// part. blanked has removed any that the text had.
var (
	guard   = strings.NewReplacer("<", "\x00", "[", "\x01", "&", "\x02")
	unguard = strings.NewReplacer("\x00", "<", "\x01", "[", "\x02", "&")
)

func visibleProse(text string) string {
	text = inline.ReplaceAllStringFunc(text, func(part string) string {
		if part[0] != '`' {
			return part
		}
		return guard.Replace(part)
	})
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
	text = linkDefinition.ReplaceAllStringFunc(text, func(line string) string {
		if strings.Contains(used, strings.ToLower(linkDefinition.FindStringSubmatch(line)[1])) {
			return line
		}
		return ""
	})
	return unguard.Replace(text)
}

// bareTag drops a tag's attributes, but for where it leads. What may be prose
// between a "<" and a ">" keeps its words.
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

// blank holds the place of a character that has no glyph, in which text can be
// smuggled. It goes last, or its neighbours could join into the end of a comment.
const blank = '\u200b'

func blanked(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector) {
			return blank
		}
		return r
	}, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}
