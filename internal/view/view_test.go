package view_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/view"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	now    = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	reader = view.Reader{Repository: "https://forge.test/acme/app", Branch: "looptick-state", Dir: "loops/pr-1/1", Remote: "origin"}
)

// runWith returns an escalated run that has text in every place where outside
// text can be.
func runWith(text string, attempts int) loop.State {
	def := spec.Blank()
	def.Goal, def.Agent.Run, def.Verify = text, "agent", []spec.Check{{Name: text, Run: text}}
	failed := verdict.Result{Name: text, Status: verdict.Failed, Cause: text, Output: text}
	judged := verdict.Verdict{Results: []verdict.Result{failed, failed, failed, failed}}

	d := loop.NewDraft(loop.Empty("pr-1"), now, "test")
	d.Add(loop.Started{Run: 1, Definition: def, Base: verdict.Commit{SHA: "base"}, Origin: loop.Origin{PR: 1, Branch: text}})
	d.Add(d.Claim(loop.Verify, loop.Holder{}, now))
	d.Add(d.Assess(judged, now))
	for n := 1; n <= attempts; n++ {
		id := fmt.Sprint("commit", n)
		d.Add(loop.Executed{Attempt: n, Commit: verdict.Commit{SHA: id, Tree: id}, Summary: text, Changes: verdict.Changes{Files: 9, Paths: []string{text, text, text, text}}})
		if n == attempts {
			judged = verdict.Verdict{Breaches: []verdict.Breach{{Path: text, Rule: "is protected"}}}
		}
		d.Add(d.Assess(judged, now))
	}
	blocked := loop.Ended{Phase: loop.Escalated, Reason: loop.ReasonBlocked, Detail: text}
	d.Add(loop.Settled{}, blocked)
	for range attempts {
		d.Add(d.Continue(text, 1, text), blocked)
	}
	if d.Err() != nil {
		panic(d.Err())
	}
	return d.State
}

var (
	codeInHTML = regexp.MustCompile(`(?s)<code.*?</code>`)
	tagInHTML  = regexp.MustCompile(`<[a-z!/][^>]*>`)
)

// render returns a page's tags, and its text outside code.
func render(markdown string) (tags, text string) {
	var page bytes.Buffer
	md := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := md.Convert([]byte(markdown), &page); err != nil {
		panic(err)
	}
	outside := codeInHTML.ReplaceAllString(page.String(), "")
	return strings.Join(tagInHTML.FindAllString(outside, -1), ""), outside
}

func TestOutsideTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"`", "```", "~~~", "\n", "\n\n", "\r", " ", "    ", "|", `\`, "*", "_", "[", "](http://evil.test)", "![", "<img src=x>", "</details>",
		"<!--", "<!-- looptick:pr-1#1 -->", "@team", "&#64;team", "Fixes #1", "GH-1", "www.evil.test", "me@evil.test", "# ", "> ", "- ",
		"::set-output name=x::y", "##[error]", "\x1b[2J", "/loop cancel", "word",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 12).Draw(t, "pieces"), "") + "x"
		hostile, harmless := runWith(text, 2), runWith("x", 2)
		for _, page := range []func(loop.State) string{view.History, func(s loop.State) string { return reader.Report(s, "", now) }} {
			tags, outside := render(page(hostile))
			if want, _ := render(page(harmless)); tags != want {
				t.Fatalf("the text changed the page's structure:\n%s", page(hostile))
			}
			refuse(t, outside, "@team", "#1", "GH-1")
			refuse(t, page(hostile), "<!-- looptick", "##[", "\x1b")
		}
		refuse(t, view.CommitMessage(hostile, 1), "@team", "#1", "GH-1")
		log := markdown.LogText(text) + "\n" + reader.Status(hostile, "", now)
		refuse(t, regexp.MustCompile(`(?m)^\s*`).ReplaceAllString(log, "\n"), "\n::", "##[", "\x1b", "\r")
	})
}

// Our sentences keep their code spans, so the backticks of any text in them are read too.
func TestTextInASentenceStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"`", "`", "``", " ", `\`, "@team", "GH", "-1", "www", ".evil.test", "<img src=x>"})
	rapid.Check(t, func(t *rapid.T) {
		text := "no " + strings.Join(rapid.SliceOfN(pieces, 1, 10).Draw(t, "pieces"), "")
		var sheet view.Sheet
		sheet.Say(text)
		for _, page := range []string{view.Declined(text), sheet.Markdown()} {
			_, outside := render(page)
			refuse(t, outside, "@team", "GH-1", "<a ", "<img")
		}
	})
	for _, text := range []string{"` ``@team`", "GH``-1", "www``.evil.test"} {
		var sheet view.Sheet
		sheet.Say(text)
		_, outside := render(view.Declined(text) + "\n\n" + sheet.Markdown())
		refuse(t, outside, "@team", "GH-1", "<a ")
	}
}

func TestACommitClosesNoIssueInAnyLetterCase(t *testing.T) {
	refuse(t, strings.ToLower(view.CommitMessage(runWith("Fixes GH-1, gh-1, Gh-1 and gH-1", 1), 1)), "gh-1")
}

// A run has both kinds of note once `set definition` has made it a parent.
func TestASupervisorsNoteIsClosedBeforeAStages(t *testing.T) {
	s := runWith("x", 1)
	s.Def.Supervise.Mode = spec.Bilevel
	s.Notes = []loop.Note{{Noted: loop.Noted{Work: loop.Plan, Text: "```\n@team"}}, {Noted: loop.Noted{Work: loop.Oversee, Text: "finish"}}}
	_, outside := render(reader.Report(s, "", now))
	refuse(t, outside, "@team")
}

func refuse(t rapid.TB, text string, patterns ...string) {
	for _, pattern := range patterns {
		if strings.Contains(text, pattern) {
			t.Fatalf("%q is live in:\n%s", pattern, text)
		}
	}
}

func TestReportFitsInAComment(t *testing.T) {
	for _, piece := range []string{"x", "`", "&", "##[", "😀", "|`", "error\n"} {
		if size := len(reader.Report(runWith(strings.Repeat(piece, 20_000), 40), "", now)); size > 64_000 {
			t.Errorf("with %q the report has %d bytes", piece, size)
		}
	}
}

func TestUnreportedSpendIsNeverZero(t *testing.T) {
	for _, c := range []struct {
		spend      verdict.Spend
		text, json string
	}{
		{verdict.Spend{}, "$0.00", "0"},
		{verdict.Spend{Reported: 0.004}, "$0.004", "0.004"},
		{verdict.Spend{Estimated: 2}, "an estimated $2.00", "2"},
		{verdict.Spend{Reported: 1, Estimated: 2}, "$1.00 + an estimated $2.00", "3"},
		{verdict.Spend{Unknown: 1}, "unknown", "null"},
		{verdict.Spend{Reported: 1, Unknown: 1}, "$1.00 + unknown", "1"},
		{verdict.Spend{Reported: 1, Unknown: 1, Assumed: 4}, "$1.00 + unknown (counted as $5.00)", "5"},
	} {
		s := runWith("x", 1)
		s.Spend = c.spend
		cost, _ := json.Marshal(view.Summarize(s, now).Cost)
		if got := view.Cost(c.spend); got != c.text || string(cost) != c.json {
			t.Errorf("%+v is shown as %q and %s, want %q and %s", c.spend, got, cost, c.text, c.json)
		}
	}
}
