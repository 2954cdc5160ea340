package editor

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
)

// The CLI's scenario install.txtar holds the skills to the real commands and tools.
func TestUnknownNamesAreFound(t *testing.T) {
	v := Vocabulary{
		Tools:    []string{"loop.start"},
		Commands: map[string][]string{"": {"--version"}, "run": {"--json"}, "serve": nil, "serve setup": {"--org"}},
	}
	for text, want := range map[string]string{
		"Call `loop.start`. End the loop. Read workflows/loop.yml and `npm test --silent`.": "",
		"`looptick --version`, `looptick serve setup --org=a`, `looptick run \"a --b\"`":    "",
		"`looptick run NAME`, with `--json`":                                                "",
		"Call loop.begin.":                                                                  "the tool loop.begin",
		"`looptick walk NAME`":                                                              "the command `looptick walk`",
		"```sh\n  looptick run a --yaml\n```":                                               "the flag --yaml of `looptick run`",
		"`looptick run`, then `looptick serve` with `--json`":                               "the flag --json of `looptick serve`",
	} {
		if got := strings.Join(v.Unknown(text), "; "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if _, err := Install(Request{Known: v}); err == nil || !strings.Contains(err.Error(), "verify-and-fix names the tool loop.observe") {
		t.Errorf("the installer says %v", err)
	}
}

func TestSkillsAreWellFormed(t *testing.T) {
	var names, descriptions []string
	for _, s := range embedded() {
		var front struct{ Name, Description string }
		parts := strings.SplitN(s.text, "---\n", 3)
		if err := yaml.UnmarshalWithOptions([]byte(parts[1]), &front, yaml.Strict()); err != nil || parts[0] != "" {
			t.Fatalf("%s: %v", s.name, err)
		}
		if front.Name != s.name || len(front.Description) > 1024 || !strings.Contains(front.Description, "Use when") || len(s.text) > 4000 {
			t.Errorf("%s has %d bytes, and %+v", s.name, len(s.text), front)
		}
		names, descriptions = append(names, s.name), append(descriptions, front.Description)
		for _, block := range regexp.MustCompile("(?s)```(yaml|json)\n(.*?)```").FindAllStringSubmatch(s.text, -1) {
			if err := parseSample(block[1], block[2]); err != nil {
				t.Errorf("%s: %v", s.name, err)
			}
		}
		if text := s.spelledFor(Host{Underscores: true}); toolName.MatchString(text) || len(text) != len(s.text) {
			t.Errorf("%s is badly spelled with underscores:\n%s", s.name, text)
		}
	}
	if want := strings.Fields("code-audit-bugfix host-configs-builder loop-engineering loop-prospector meta-loop-trigger verify-and-fix"); !slices.Equal(names, want) {
		t.Errorf("the skills are %v", names)
	}
	for _, d := range descriptions {
		for _, trigger := range regexp.MustCompile(`"(.*?)"`).FindAllStringSubmatch(d, -1) {
			if strings.Count(strings.ToLower(strings.Join(descriptions, "\n")), strings.ToLower(trigger[1])) > 1 {
				t.Errorf("two skills answer to %s", trigger[0])
			}
		}
	}
}

// parseSample reads a definition, or the arguments of loop.start.
func parseSample(language, text string) (err error) {
	if language == "yaml" {
		_, err = spec.Parse("sample.yml", []byte(text))
		return err
	}
	doc, err := parseJSON(text, nil)
	if err == nil {
		_, err = foreign.ParseStartConfig(standard(doc.at([]string{"config"})))
	}
	return err
}
