package markdown

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
)

var (
	openingFence = lazyregexp.MustCompile("^[ \t]*(`{3,}|~{3,})[ \t]*([\\w+-]*)[^`]*$")
	htmlComment  = lazyregexp.MustCompile("(?s)(^|[^`])<!--.*?-->")
	// lineStart matches what makes a line an item of a list, a quotation, a task or a heading.
	lineStart = lazyregexp.MustCompile(`^[ \t]*(?:(?:[-*+>]|\d{1,9}[.)])[ \t]+)*(?:(?:\[[ xX]\]|#{1,6})[ \t]+)?`)
	link      = lazyregexp.MustCompile(`!?\[([^\[\]]*)\]\([^()\s]*\)`)
	// inertInline is inertProse that keeps bold text.
	inertInline = strings.NewReplacer(append([]string{"**", "**"}, proseEscapes...)...)
)

// Document shows Markdown that someone else wrote, in about limit bytes. It keeps headings, lists, tasks, quotations,
// tables, bold text and code. A link or an image leaves its text, an HTML comment nothing, and all else is shown as typed.
func Document(text string, limit int) string {
	var parts []string
	for rest := strings.Split(output.Cut(text, limit), "\n"); len(rest) > 0; {
		var more []string
		if m := openingFence.FindStringSubmatch(rest[0]); m != nil {
			var code []string
			code, rest = until(rest[1:], func(line string) bool {
				line = strings.TrimSpace(line)
				return strings.HasPrefix(line, m[1]) && strings.Trim(line, m[1]) == ""
			})
			rest = rest[min(1, len(rest)):]
			more = []string{"", strings.Replace(Block(strings.Join(code, "\n"), limit), "text\n", m[2]+"\n", 1)}
		} else {
			more, rest = until(rest, openingFence.MatchString)
			more = runningText(more)
		}
		parts = append(parts, more...)
	}
	var b strings.Builder
	for _, part := range parts {
		if b.Len()+len(part) > limit {
			b.WriteString("\n…")
			break
		}
		if part != "" || !strings.HasSuffix(b.String(), "\n\n") {
			b.WriteString(part + "\n")
		}
	}
	return strings.TrimSpace(b.String())
}

// until splits lines before the first that ends them.
func until(lines []string, ends func(string) bool) (before, rest []string) {
	for i, line := range lines {
		if ends(line) {
			return lines[:i], lines[i:]
		}
	}
	return lines, nil
}

// runningText shows lines that are outside any block of code.
func runningText(lines []string) (shown []string) {
	inTable := false
	for line := range strings.SplitSeq(htmlComment.ReplaceAllString(strings.Join(lines, "\n"), "$1"), "\n") {
		// In a table a pipe ends even a code span, so no other line may touch one.
		row := strings.HasPrefix(strings.TrimSpace(line), "|")
		if row != inTable {
			shown, inTable = append(shown, ""), row
		}
		start := lineStart.FindString(line)
		switch rest := inline(line[len(start):]); {
		case row:
			cells := strings.Split(strings.TrimSpace(line), "|")
			for i := range cells {
				cells[i] = inline(cells[i])
			}
			shown = append(shown, strings.TrimSpace(strings.Join(cells, " | ")))
		case rest != "" && strings.Trim(rest, "-: ") == "":
			shown = append(shown, "", start+rest, "") // Right under a line, this would begin a table.
		default:
			shown = append(shown, strings.TrimRight(start+rest, " \t"))
		}
	}
	return shown
}

func inline(text string) string {
	return withSpans(OneLine(text, len(text)), func(prose string) string { return inertInline.Replace(link.ReplaceAllString(prose, "$1")) })
}
