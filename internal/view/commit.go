package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// CommitMessage is the message of an attempt's commit. It has none of the agent's words, which judges and CI would read.
func CommitMessage(s loop.State, attempt int) string {
	return fmt.Sprintf("%s\n\n%sLooptick-Attempt: %d\n", subject(s, ""), Trailers(s), attempt)
}

// Trailers end the message of each commit that a run puts on a branch. By the first, git.LineageOf knows it for no person's work.
func Trailers(s loop.State) string {
	return fmt.Sprintf("Looptick-Loop: %s\nLooptick-Run: %d\n", s.ID, s.Run)
}

// DeliveryMessage is the message under which the best work goes on a branch, in the agent's words if it gave any.
func DeliveryMessage(s loop.State) string {
	d := s.Described()
	first, body, _ := strings.Cut(strings.TrimSpace(cmp.Or(d.Commit, d.Title)), "\n")
	if d.Commit == "" && !markdownHeading.MatchString(d.Text) {
		body = d.Text // A template's headings have no place in a commit.
	}
	if first == "" && len(s.DeliveryParents()) > 1 {
		first = fmt.Sprintf("Merge %s into %s", s.Origin.Target, s.Origin.Branch)
	}
	return paragraphs(subject(s, first), inertMessage(credit.ReplaceAllString(body, "")), Trailers(s))
}

// subject turns the agent's words, or else the run's goal, into a commit's first line or a pull request's title.
func subject(s loop.State, proposed string) string {
	text, width := s.Def.Goal, 72
	if line, _, _ := strings.Cut(strings.TrimSpace(proposed), "\n"); line != "" {
		text, width = line, 100
	} else if s.Origin.Issue != 0 && !s.Origin.Typed {
		text = cmp.Or(s.Origin.Title, text)
	}
	return inertMessage(markdown.OneLine(spec.Headline(text, width), 400))
}

var inertReferences = strings.NewReplacer(append([]string{"#", "#" + markdown.Joiner}, markdown.References...)...)

// inertMessage keeps GitHub, git and bots from acting on anything in a commit's message.
func inertMessage(text string) string {
	return withoutActions(inertReferences.Replace(markdown.LogText(strings.TrimSpace(text))))
}

var (
	markdownHeading = lazyregexp.MustCompile(`(?m)^#+ `)
	// credit matches a line that puts someone's name to a commit, or that ends a message for git.
	credit = lazyregexp.MustCompile(`(?im)^[ \t]*(?:[\w-]+-by[ \t]*:.*|looptick-[\w-]+[ \t]*:.*|---[ \t]*)$\n?`)

	// Each of these matches, in two halves, something that acts even from inside code.
	skipMarker = lazyregexp.MustCompile(`(?i)(\[)(skip[\s_-]|(?:ci|actions)[\s_-]+skip|no[\s_-]+ci)|(skip-)(checks)`)
	actions    = []*lazyregexp.Regexp{
		skipMarker,
		lazyregexp.MustCompile(`(?i)(clo|fi|resol)((?:se[sd]?|x|xe[sd]|ve[sd]?)\b[\s:]*(?:[\w./-]*#\d|gh-\d|https?://))`), // a closing keyword
		lazyregexp.MustCompile(`(?im)^([ \t]*\w+(?:-\w+)*-(?:by|to|id|as|of)|[ \t]*looptick-\w+)([ \t]*:)`),               // a trailer
		lazyregexp.MustCompile(`(?m)^([ \t]*/)([A-Za-z][\w-]*(?:[ \t]|$))`),                                               // a command, such as /loop
		lazyregexp.MustCompile(`^(fixup|squash|amend)(!)`),
	}
)

func broken(pattern *lazyregexp.Regexp, text string) string {
	return pattern.ReplaceAllString(text, "${1}${3}"+markdown.Joiner+"${2}${4}")
}

// withoutSkips breaks GitHub's skip markers in a commit message, or in a pull request's text, which a merge turns into
// one. GitHub honours them inside code too.
func withoutSkips(text string) string { return broken(skipMarker, text) }

// withoutActions is withoutSkips for an agent's words, which must also close nothing, credit nobody and command no bot.
func withoutActions(text string) string {
	for _, pattern := range actions {
		text = broken(pattern, text)
	}
	return text
}
