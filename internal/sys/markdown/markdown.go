// Package markdown shows text from people, agents and checks as text, in Markdown and in a
// log, where it can neither mention anyone, close an issue nor command the runner.
package markdown

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/output"
)

// Joiner is invisible, and breaks a pattern that GitHub or its runner acts on.
const Joiner = "\u2060"

// Our markers are found by plain search, and the runner reads "##[" anywhere in
// a line, so these two are broken even inside code.
var inertAnywhere = strings.NewReplacer("<!-- looptick", "<!--"+Joiner+" looptick", "##[", "##"+Joiner+"[")

// References are the pairs that break a mention, an address, and an issue's number after GH.
var References = []string{
	"@", "@" + Joiner, "://", ":" + Joiner + "//",
	"GH-", "GH" + Joiner + "-", "gh-", "gh" + Joiner + "-", "Gh-", "Gh" + Joiner + "-", "gH-", "gH" + Joiner + "-",
}

var proseEscapes = append([]string{
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"#", `\#` + Joiner, "www.", "www" + Joiner + ".",
}, References...)

var inertProse = strings.NewReplacer(proseEscapes...)

// Prose shows text as one line of running text.
func Prose(text string, limit int) string { return inertProse.Replace(OneLine(text, limit)) }

// Sentence is prose that keeps its code spans. Any other backtick is dropped.
func Sentence(text string, limit int) string {
	return withSpans(OneLine(text, limit), inertProse.Replace)
}

// withSpans shows a line's code spans as code, and passes the rest through escape.
func withSpans(line string, escape func(string) string) string {
	var shown, pending string // pending is escaped as a whole, so that a dropped backtick joins nothing live
	parts := strings.Split(line, "`")
	for i, part := range parts {
		if i%2 == 0 || i == len(parts)-1 || strings.TrimSpace(part) == "" {
			pending += part
			continue
		}
		if shown != "" && pending == "" {
			pending = " " // two spans must not touch
		}
		shown, pending = shown+escape(pending)+Code(part), ""
	}
	return strings.TrimSpace(shown + escape(pending))
}

// OneLine returns up to limit bytes of text, with each run of white space as one space.
func OneLine(text string, limit int) string {
	return strings.Join(strings.Fields(output.Cut(text, limit)), " ")
}

// Code shows text as a code span.
func Code(text string) string {
	text = inertAnywhere.Replace(OneLine(text, 300))
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	ticks := fence(text, 1)
	return ticks + " " + text + " " + ticks
}

// Block shows up to limit bytes of text as a fenced block.
func Block(text string, limit int) string {
	text = inertAnywhere.Replace(Excerpt(text, limit))
	// A long run would make the fence as long, twice over.
	text = strings.ReplaceAll(text, "``````````", "`````"+Joiner+"`````"+Joiner)
	ticks := fence(text, 3)
	return ticks + "text\n" + text + "\n" + ticks + "\n"
}

// Excerpt returns the useful part of text, in up to limit bytes.
func Excerpt(text string, limit int) string {
	if len(text) <= limit {
		return strings.TrimRight(output.Cut(text, limit), "\n")
	}
	c := output.New(func(line string) string { return line })
	_, _ = c.Write([]byte(text))
	return strings.TrimRight(c.Excerpt(limit), "\n")
}

func fence(text string, least int) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}

// LogText makes text safe for a terminal and for a workflow's log, where a line
// that starts with "::" is a command to the runner.
func LogText(text string) string {
	lines := strings.Split(inertAnywhere.Replace(output.Cut(text, len(text)*3+8)), "\n")
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			lines[i] = strings.Replace(line, "::", ":"+Joiner+":", 1)
		}
	}
	return strings.Join(lines, "\n")
}

// Fenced quotes the whole of a text in a prompt, in a block that it cannot break out of.
func Fenced(text string) string { return strings.TrimSpace(Block(text, len(text))) }
