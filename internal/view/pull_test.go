package view_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// deliveredAs returns a run whose agent has described its delivered work.
func deliveredAs(text string) loop.State {
	def := spec.Blank()
	def.Goal, def.Agent.Run, def.Verify = "Fix it.", "agent", []spec.Check{{Name: "test", Run: "test"}}
	checked := func(status verdict.Status) verdict.Verdict {
		return verdict.Verdict{Results: []verdict.Result{{Name: "test", Status: status}}}
	}
	d := loop.NewDraft(loop.Empty("fix"), now, "test")
	d.Add(loop.Started{Run: 1, Definition: def, Base: verdict.Commit{SHA: "base"}})
	d.Add(d.Claim(loop.Verify, loop.Holder{}, now))
	d.Add(d.Assess(checked(verdict.Failed), now))
	d.Add(loop.Executed{Attempt: 1, Commit: verdict.Commit{SHA: "work", Tree: "work"}, Description: verdict.Description{Title: text, Text: text, Commit: text}})
	d.Add(d.Assess(checked(verdict.Passed), now))
	d.Add(loop.Delivered{Branch: "looptick/fix", Commit: "work"}, loop.Settled{}, loop.Ended{Phase: loop.Done, Reason: loop.ReasonVerified})
	if d.Err() != nil {
		panic(d.Err())
	}
	return d.State
}

var (
	layout = regexp.MustCompile(`</?(p|h\d|[uo]l|li|input|blockquote|strong|em|hr|br|pre|table|thead|tbody|tr|th|td)\b[^>]*>`)
	acts   = regexp.MustCompile(`(?im)fixes:? *(#|gh-|https://)\w|\[skip ci|^\s*(/loop\b|co-authored-by:)|<!-- looptick|##\[`)
)

func TestADescriptionOnlyLaysOutText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"`", "`", "```", "~~~", "\n", "\n", "\n\n", "\r", " ", "    ", "|", "\n:-\n", "\n|-|\n", "---", `\`, "**", "[", "](http://evil.test)", "![", "[x] ", "[x]: y",
		"<img src=x>", "</details>", "<!--", "-->", "<!-- looptick:pr-1#1 -->", "@team", "&#64;team", "Fixes #1", "fixes: GH-1", "GH", "-1", "www.evil.test",
		"# ", "> ", "- ", "1. ", "##[error]", "/loop cancel", "[skip ci]", "Co-authored-by: A <a@b.test>", "\nLooptick-Run: 9", "word",
	})
	want, _ := render(reader.Pull(deliveredAs("x"), now))
	rapid.Check(t, func(t *rapid.T) {
		s := deliveredAs("x " + strings.Join(rapid.SliceOfN(pieces, 1, 20).Draw(t, "pieces"), ""))
		body, message := reader.Pull(s, now), view.DeliveryMessage(s)
		tags, outside := render(body)
		if layout.ReplaceAllString(tags, "") != layout.ReplaceAllString(want, "") || !strings.Contains(outside, "<h3>✅ Done") {
			t.Fatalf("the text did more than lay itself out:\n%s", body)
		}
		for _, text := range []string{outside, message, view.PullTitle(s)} {
			refuse(t, text, "@team", "#1", "GH-1")
		}
		refuse(t, message, "\nLooptick-Run: 9")
		if live := acts.FindString(body + "\n" + message); live != "" {
			t.Fatalf("%q is live in:\n%s\n%s", live, body, message)
		}
	})
}

func TestADeliveredCommitIsMarkedAsAnAgents(t *testing.T) {
	if message := view.DeliveryMessage(deliveredAs("Fix it")); !strings.Contains(message, "\n"+git.Trailer) {
		t.Errorf("the trailer is not in:\n%s", message)
	}
}

func TestATemplateStillRenders(t *testing.T) {
	_, page := render(reader.Pull(deliveredAs("## Why\n<!-- Say why. -->\nIt was **wrong**.\n\n- [x] Read the [guide](https://x.test)\n  1. twice\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n```go\nx\n```"), now))
	for _, want := range []string{"<h2>Why</h2>", "<strong>wrong</strong>", `checked=""`, "Read the guide", "<li>twice</li>", "<td>1</td>", "<pre>"} {
		if !strings.Contains(page, want) {
			t.Errorf("%q is not in:\n%s", want, page)
		}
	}
	refuse(t, page, "Say why")
}

func TestAPullRequestsTextFits(t *testing.T) {
	for _, piece := range []string{"&", "&\n", "```\n", "##["} {
		s := runWith(strings.Repeat(piece, 20_000), 40)
		s.Best().Description.Text = strings.Repeat(piece, verdict.MaxDescription)
		if size := len([]rune(reader.DraftPull(s, now))); size > 65_000 {
			t.Errorf("with %q the text has %d characters", piece, size)
		}
	}
}
