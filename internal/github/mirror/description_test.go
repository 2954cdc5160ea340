package mirror

import (
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/sys/ghapi"
)

func TestAPullRequestKeepsWhatPeopleWrote(t *testing.T) {
	first := description{run: "fix#1", commit: "a", subject: "Fix the sum.", report: "First report"}
	adds := description{run: "fix#2", commit: "b", adds: true, lastTitle: "Fix the sum.", subject: "add a note", report: "Second report", addition: "Addition"}
	replaces, forced, again := adds, adds, adds
	replaces.adds, forced.forced, again.subject = false, true, first.subject
	ours := first.update(ghapi.Text{})
	noted := ghapi.Text{Title: "Mine", Body: strings.ReplaceAll("Above\n"+ours.Body+"\nBelow", "\n", "\r\n")}
	edited := ghapi.Text{Title: notVerified + ours.Title, Body: strings.Replace(ours.Body, "First", "Edited", 1)}

	for name, tt := range map[string]struct {
		description
		old          ghapi.Text
		title, words string
	}{
		"a later commit":             {adds, ours, "Fix the sum; add a note", "First report Addition"},
		"the same goal again":        {again, ours, "Fix the sum.", "First report Addition"},
		"a forced commit":            {forced, noted, "[not verified] Mine", "Above First report Below Addition"},
		"a replaced branch":          {replaces, noted, "Mine", "Above Below Second report"},
		"an edit inside our section": {replaces, edited, "add a note", "Edited report Second report"},
		"a full body":                {adds, ghapi.Text{Title: "Mine", Body: "Full" + strings.Repeat(" ", maxBody-9) + "body"}, "Mine", "Full body"},
	} {
		got := tt.update(tt.old)
		var words []string
		for line := range strings.Lines(got.Body) {
			if !Ours(line) {
				words = append(words, strings.Fields(line)...)
			}
		}
		if got.Title != tt.title || strings.Join(words, " ") != tt.words {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got.Title, words, tt.title, tt.words)
		}
		if twice := tt.update(got); twice != got {
			t.Errorf("%s: a second update gives %q", name, twice)
		}
	}
}
