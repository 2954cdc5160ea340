package intake

import (
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/engine/command"
)

func TestFind(t *testing.T) {
	const none = "(no command)"
	for body, want := range map[string]string{
		"/loop":                          "",
		"/LOOP Fix it":                   "Fix it",
		"   /loop\tfix":                  "fix",
		"/loop\u00a0fix":                 "fix",
		"Thanks!\r\n/loop fix\r\nthis\n": "fix\nthis",
		"```\n/loop a\n```\n/loop b":     "b",
		"```a``` b\n/loop c":             "c",
		"<!-- a -->\n/loop b":            "b",
		"/loop a\n```\n<!-- b -->\n```":  "a\n```\n<!-- b -->\n```",
		"/loopy":                         none,
		"try /loop fix":                  none,
		"`/loop fix`":                    none,
		"> /loop fix":                    none,
		"    /loop fix":                  none,
		"~~~\n/loop fix":                 none,
		"````\n```\n/loop fix\n````":     none,
		"<!--\n/loop fix\n-->":           none,
		"<!--\n/loop fix":                none,

		"> a\n\n/loop b":                             "b",
		"- a\n/loop b":                               "b",
		"a\r/loop b\rc":                              "b\nc",
		"/loop\n/loop b":                             "/loop b",
		"a `<!--`\n/loop b":                          "b",
		"the <title> tag\n/loop b":                   "b",
		"<pre>\n/loop a\n</pre>\n/loop b":            "b",
		"<details>\n\n/loop b":                       "b",
		"> a\n/loop fix":                             none,
		"- > a\n/loop fix":                           none,
		"<pre>\n/loop fix\n</pre>":                   none,
		"<BLOCKQUOTE>\n/loop fix":                    none,
		"<blockquote>\n\n/loop fix\n\n</blockquote>": none,
		"a <code>\n/loop fix\n</code>":               none,
		"- ```\n  /loop fix\n  ```":                  none,
		"1. a\n\n   ~~~\n   /loop fix\n   ~~~":       none,
		"say `a\n/loop fix` to it":                   none,
		"the <title> tag\n```\n/loop fix\n```":       none,
		"![a\n/loop fix](b.png)":                     none,
		"[a](b 'c\n/loop fix')":                      none,
		"<a title='\n/loop fix'>b</a>":               none,
		"[^unused]: a\n/loop fix":                    none,
	} {
		got, found := Find(body)
		if !found {
			got = none
		}
		if got != want {
			t.Errorf("Find(%q) = %q, want %q", body, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	for _, tt := range []struct {
		text string
		want Command
		err  string
	}{
		{text: ""},
		{text: "fix the test", want: Command{Text: "fix the test"}},
		{text: "Status?", want: Command{Verb: command.Status}},
		{text: "cancel", want: Command{Verb: command.Cancel}},
		{text: "reject too\nshort", want: Command{Verb: command.Reject, Text: "too\nshort"}},
		{text: "DEPS", want: Command{Name: "deps"}},
		{text: "deps only minor", want: Command{Name: "deps", Text: "only minor"}},
		{text: "deps -- status page", want: Command{Name: "deps", Text: "status page"}},
		{text: "-- cancel the timer", want: Command{Text: "cancel the timer"}},
		{text: "— deps", want: Command{Text: "deps"}},
		{text: "cancle", err: `did you mean "/loop cancel"`},
		{text: "retrct", err: `did you mean "/loop reject"`},
		{text: "dpes", err: `did you mean "/loop deps"`},
		{text: "contineu", err: `did you mean "/loop continue"`},
		{text: "forcepass", err: `did you mean "/loop force-pass"`},
		{text: "diagnose the release", want: Command{Verb: command.Diagnose, Text: "the release"}},
		{text: "Suggest: fix\nthe tests", want: Command{Verb: command.Suggest, Text: "fix\nthe tests"}},
		{text: "deps suggest a newer parser", want: Command{Name: "deps", Text: "suggest a newer parser"}},
		{text: "evaluate deps#2", want: Command{Verb: command.Evaluate, Text: "deps#2"}},
		{text: "evaluate the new parser", err: "only a loop's name"},
		{text: "prospect", want: Command{Verb: command.Prospect}},
		{text: "prospect deps", err: "takes nothing"},
		{text: "diagnoze", err: `did you mean "/loop diagnose"`},
		{text: "Continue!", want: Command{Verb: command.Continue}},
		{text: "continue 2 try the\nother parser", want: Command{Verb: command.Continue, Text: "2 try the\nother parser"}},
		{text: "retry", want: Command{Verb: command.Retry}},
		{text: "retry the upload", want: Command{Verb: command.Retry, Text: "the upload"}},
		{text: "FORCE-PASS the test is flaky", want: Command{Verb: command.ForcePass, Text: "the test is flaky"}},
		{text: "pause", want: Command{Verb: command.Pause}},
		{text: "resume.", want: Command{Verb: command.Resume}},
		{text: "set cost 20", want: Command{Verb: command.Set, Text: "cost 20"}},
		{text: "-- set the timer", want: Command{Text: "set the timer"}},
		// A loop's name may come after a verb, or before it.
		{text: "pause deps", want: Command{Verb: command.Pause, Text: "deps"}},
		{text: "status pr-12\nThanks", want: Command{Verb: command.Status, Text: "pr-12"}},
		{text: "Deps Cancel", want: Command{Verb: command.Cancel, Name: "deps"}},
		{text: "deps continue", want: Command{Verb: command.Continue, Name: "deps"}},
		{text: "deps -- cancel", want: Command{Name: "deps", Text: "cancel"}},
		// People punctuate, and say thanks.
		{text: "deps approve\nThanks!", want: Command{Verb: command.Approve, Name: "deps"}},
		{text: "deps status?", want: Command{Verb: command.Status, Name: "deps"}},
		{text: "cancel deps.", want: Command{Verb: command.Cancel, Text: "deps"}},
		{text: "reject: too short", want: Command{Verb: command.Reject, Text: "too short"}},
		{text: "deps continue, try a regex", want: Command{Verb: command.Continue, Name: "deps", Text: "try a regex"}},
		{text: "approve, and thanks", err: "takes only a loop's name"},
		{text: "aprove\nThanks", err: `did you mean "/loop approve"`},
		{text: "kontinue 2 try a regex", err: `did you mean "/loop continue"`},
		{text: "deps cancle", err: `did you mean "/loop deps cancel"`},
		{text: "confine the cache", want: Command{Text: "confine the cache"}},
		{text: "deps cancel the timer", want: Command{Name: "deps", Text: "cancel the timer"}},
		// These are goals, and must not cancel or approve anything.
		{text: "cancel the timer on unmount", err: "takes only a loop's name"},
		{text: "approve button is misaligned", err: "takes only a loop's name"},
		{text: "status page is blank", err: "takes only a loop's name"},
		{text: "approve\n\nLooks good.", want: Command{Verb: command.Approve}},
		{text: "cancel.\nWrong branch.", want: Command{Verb: command.Cancel}},
	} {
		got, err := Parse(tt.text, []string{"deps"})
		if got != tt.want || (err == nil) != (tt.err == "") || err != nil && !strings.Contains(err.Error(), tt.err) {
			t.Errorf("Parse(%q) = %+v, %v; want %+v, %q", tt.text, got, err, tt.want, tt.err)
		}
	}
}
