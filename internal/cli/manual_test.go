package cli

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/mcp"
	"github.com/looptick/looptick/internal/setup/editor"
	"github.com/looptick/looptick/internal/testing/manual"
)

func pages() []string {
	paths, _ := filepath.Glob("../../docs/*.md")
	return append(paths, "../../README.md", "../../CHANGELOG.md", "../../examples/README.md")
}

func TestManualNamesAllThatThereIs(t *testing.T) {
	text := fileText(t, "docs/*.md") + fileText(t, ".github/workflows/split.yml") // which alone uses some outputs
	for _, line := range surface(t) {
		name := line[strings.LastIndex(line, " ")+1:]
		name = strings.TrimPrefix(name, "loop.") // the table of tools has that in its head
		if !regexp.MustCompile(`[^\w-]` + regexp.QuoteMeta(name) + `[^\w-]`).MatchString(text) {
			t.Errorf("the manual lacks: %s", line)
		}
	}
}

func TestManualNamesNothingElse(t *testing.T) {
	known := editor.Vocabulary{Tools: append(mcp.Tools(), "loop.json", "loop.yml"), Commands: commandFlags()}
	// Only whole commands, since a flag that stands alone may be another program's.
	mention := regexp.MustCompile("(?m)(?:`|^ *)(looptick [a-z][^`#>\n]*)|`(loop\\.\\w+)`")
	fenced := regexp.MustCompile("(?ms)^```sh.*?^```|^    .*?$|`[^`\n]+`")
	for _, page := range pages() {
		code := strings.Join(fenced.FindAllString(fileText(t, strings.TrimPrefix(page, "../../")), -1), "\n")
		for _, m := range mention.FindAllStringSubmatch(code, -1) {
			for _, name := range known.Unknown("`" + m[1] + m[2] + "`") {
				t.Errorf("%s names %s", page, name)
			}
		}
	}
}

func TestManualGivesTheDefaultLimits(t *testing.T) {
	_, section, _ := strings.Cut(fileText(t, "docs/definition.md"), "## Limits")
	rows := regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| `?([^|`]+)`? \\|").FindAllStringSubmatch(section, -1)
	if want := reflect.TypeFor[spec.Limits]().NumField(); len(rows) != want {
		t.Errorf("the table has %d rows for %d limits", len(rows), want)
	}
	defaults := spec.Blank().Limits
	for _, row := range rows {
		said, err := defaults, error(nil)
		if row[2] != "none" {
			said, err = defaults.With(row[1], row[2])
		}
		if said != defaults || err != nil || row[2] == "none" && defaults.Value(row[1]) != "0" {
			t.Errorf("the manual gives %s as %s, and it is %s (%v)", row[1], row[2], defaults.Value(row[1]), err)
		}
	}
}

func TestManualsLinks(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	for _, page := range pages() {
		for _, m := range link.FindAllStringSubmatch(fileText(t, strings.TrimPrefix(page, "../../")), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			_, err := os.Stat(target)
			text, _ := os.ReadFile(target)
			found := m[2] == ""
			for _, h := range heading.FindAllStringSubmatch(string(text), -1) {
				found = found || m[2] == manual.Anchor(h[1])
			}
			if err != nil || !found {
				t.Errorf("%s links to %s%s, which is not there", page, m[1], m[2])
			}
		}
	}
}
