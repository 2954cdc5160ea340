package intake

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

var visibleCases = map[string]string{
	"a\r\nb <!-- hidden --> c":                                  "a\nb  c",
	"a\n<!-- hidden":                                            "a",
	"<!--\n```\nhidden\n```\n-->a":                              "a",
	"a<?hidden?><![CDATA[hidden]]><!X hidden>":                  "a",
	"a\u200b\u202e\U000e0041\ufe0f\x1b&#8203;b":                 "ab",
	"![hidden](a.png) [b](c \"hidden\")":                        "![](a.png) [b](c)",
	"[//]: # (hidden)\n[a]: b 'hidden'\n[unused words]: c\n[A]": "[a]: b\n\n[A]",
	`<img alt="hidden" src="a.png" title='hidden'>`:             `<img src="a.png">`,
	`<a lang="hidden > hidden" x=hidden href=b>a`:               `<a href=b>a`,
	"<b hidden words>a</b>":                                     "<b>a</b>",
	"```go hidden\na\n```":                                      "```go\na\n```",
	"```a" + strings.Repeat("é", 30) + "\nb":                    "```a" + strings.Repeat("é", 9) + "\nb",
	// Only "-->" as it was typed ends a comment.
	"<!-- --\u200b> hidden -->a":          "a",
	"<!-- --&#8203;> hidden -->a":         "a",
	"<!-- --`b`>\n```\nhidden\n```\n-->a": "a",
	// These backticks open no code.
	"<!-- ` --><!-- hidden ` -->a":             "a",
	"\\`<!-- hidden -->\\`":                    "\\`\\`",
	"<div>\n<!--\n\n```\nhidden\n```\n<b>-->a": "<div>\na",
	"\u200b```\n\n<!-- hidden -->a":            "```\n\na",
}

// What a reader does see is kept as it was typed.
var shownCases = []string{
	"if a < b && c > d, 1 &lt; 2",
	"if i<n then stop, and\n\n> a quotation",
	`set name = "a" => b`,
	"`<!-- a -->` and ``<b title=\"`\">``",
	"`![a](b)` and `&#8203;`",
	"~~~html\n<!-- a -->\n<img alt=\"b\">\n~~~",
	"- ```\n  <!-- a -->\n  ```\n\n> ~~~\n> <?b?>",
	"a\n\n    <!-- b -->",
	"`a\n![b](c)`",
	"<details><summary>Log</summary>\n\n\té 日本\n</details>",
}

func TestVisible(t *testing.T) {
	for markdown, want := range visibleCases {
		if got := Visible(markdown); got != want {
			t.Errorf("Visible(%q) = %q, want %q", markdown, got, want)
		}
	}
	for _, markdown := range shownCases {
		if got := Visible(markdown); got != markdown {
			t.Errorf("Visible(%q) = %q, want no change", markdown, got)
		}
	}
}

func FuzzVisible(f *testing.F) {
	for markdown := range visibleCases {
		f.Add(markdown)
	}
	for _, markdown := range shownCases {
		f.Add(markdown)
	}
	f.Fuzz(func(t *testing.T, text string) {
		unseen := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) }
		if got := Visible(text); !utf8.ValidString(got) || strings.ContainsFunc(got, unseen) {
			t.Errorf("Visible(%q) = %q, which is not plain text", text, got)
		}
		if markdown := "a\n<!-- " + text + " -->\nb"; !strings.Contains(text, "-->") && Visible(markdown) != "a\n\nb" {
			t.Errorf("Visible(%q) = %q, want all but the comment", markdown, Visible(markdown))
		}
	})
}

func TestTheLongestIssueIsKeptWhole(t *testing.T) {
	body := strings.Repeat("x", 65_536) // GitHub's own limit, in characters
	if got := new(Handler).forIssue(ghapi.Issue{Body: body}, loop.Origin{}).origin.Text; got != body {
		t.Errorf("%d bytes were kept", len(got))
	}
}
