// Package view turns a run's state into words: Markdown for GitHub and for the
// agent's history, plain text for a terminal, and JSON for programs.
//
// Text from people, agents and checks reaches Markdown only through prose,
// sentence, Code and Block, so that it cannot mention anyone, close an issue, load
// an image or pass for one of our markers.
package view

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/spec"
)

// joiner is invisible, and breaks a pattern that GitHub or its runner acts on.
const joiner = "\u2060"

// Our markers are found by plain search, and the runner reads "##[" anywhere in
// a line, so these two are broken even inside code.
var inertAnywhere = strings.NewReplacer("<!-- looptick", "<!--"+joiner+" looptick", "##[", "##"+joiner+"[")

// references are the pairs that break a mention, an address, and an issue's number after GH.
var references = []string{
	"@", "@" + joiner, "://", ":" + joiner + "//",
	"GH-", "GH" + joiner + "-", "gh-", "gh" + joiner + "-", "Gh-", "Gh" + joiner + "-", "gH-", "gH" + joiner + "-",
}

var inertProse = strings.NewReplacer(append([]string{
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"#", `\#` + joiner, "www.", "www" + joiner + ".",
}, references...)...)

// prose shows text as one line of running text.
func prose(text string, limit int) string { return inertProse.Replace(oneLine(text, limit)) }

// sentence is prose that keeps its code spans. Any other backtick is dropped.
func sentence(text string, limit int) string {
	var shown, pending string // pending is escaped as a whole, so that a dropped backtick joins nothing live
	parts := strings.Split(oneLine(text, limit), "`")
	for i, part := range parts {
		if i%2 == 0 || i == len(parts)-1 || strings.TrimSpace(part) == "" {
			pending += part
			continue
		}
		if shown != "" && pending == "" {
			pending = " " // two spans must not touch
		}
		shown, pending = shown+inertProse.Replace(pending)+Code(part), ""
	}
	return strings.TrimSpace(shown + inertProse.Replace(pending))
}

func oneLine(text string, limit int) string {
	return strings.Join(strings.Fields(output.Cut(text, limit)), " ")
}

// Code shows text as a code span.
func Code(text string) string {
	text = inertAnywhere.Replace(oneLine(text, 300))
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
	text = strings.ReplaceAll(text, "``````````", "`````"+joiner+"`````"+joiner)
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
			lines[i] = strings.Replace(line, "::", ":"+joiner+":", 1)
		}
	}
	return strings.Join(lines, "\n")
}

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

func plain(text string) string { return oneLine(text, 300) }

// quoted sets names off even in plain text, for those that are whole commands.
func (code style) quoted() style {
	if code("") == "" {
		return Code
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

func indent(text, by string) string { return by + strings.ReplaceAll(text, "\n", "\n"+by) }
