package output

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

const ellipsis = "…"

// escapes matches a terminal's control sequences, its strings (titles and
// links), and its short escapes.
var escapes = lazyregexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])`)

// Newlines converts CRLF and CR line endings to LF.
func Newlines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Cut returns text as valid UTF-8 without escapes or control characters, in at
// most limit bytes. A carriage return is a line break, so that it hides nothing.
// Text that was cut ends in "…". Redact before cutting.
func Cut(text string, limit int) string {
	lines := strings.Split(Newlines(text), "\n")
	for i, l := range lines {
		lines[i] = plain(l)
	}
	text = strings.Join(lines, "\n")
	switch {
	case len(text) <= limit:
		return text
	case limit < len(ellipsis):
		return ""
	}
	return prefix(text, limit-len(ellipsis)) + ellipsis
}

// plain returns one line without terminal controls. As in a progress bar, text
// after a carriage return replaces what came before it.
func plain(text string) string {
	if strings.Contains(text, "\x1b") {
		text = escapes.ReplaceAllString(text, "")
	}
	text = strings.TrimRight(text, "\r")
	text = text[strings.LastIndexByte(text, '\r')+1:]
	return strings.Map(func(r rune) rune { // Map also replaces invalid bytes
		if r != '\t' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
}

// text returns a line as plain text, passed through filter. Escapes go first,
// because a colour in the middle of a secret would hide it from the filter.
func (l line) text(filter func(string) string) string {
	if !l.huge {
		return filter(plain(string(l.raw)))
	}
	// The filter cannot recognise something that the gap cut in two, so a wide
	// margin beside the gap is dropped.
	const margin = lineEdge / 2
	const hugeEdge = 3 << 10 // fixed, so that a masked difference in length does not move the cut
	start, end := l.raw[:lineEdge], l.raw[lineEdge:]
	last := filter(plain(string(end)))
	if bytes.ContainsRune(bytes.TrimRight(end, "\r"), '\r') {
		return last // a progress bar, whose final state is complete
	}
	first := filter(plain(string(start)))
	return prefix(first, min(len(first)-margin, hugeEdge)) + ellipsis + suffix(last, min(len(last)-margin, hugeEdge))
}

func prefix(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:max(n, 0)]
}

func suffix(text string, n int) string {
	i := max(len(text)-max(n, 0), 0)
	for i < len(text) && !utf8.RuneStart(text[i]) {
		i++
	}
	return text[i:]
}

// shorten keeps the start and the end of a line, in at most limit bytes.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := (limit - len(ellipsis)) / 2
	return prefix(text, half) + ellipsis + suffix(text, half)
}
