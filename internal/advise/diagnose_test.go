package advise

import (
	"os"
	"strings"
	"testing"
)

// agreement counts the tasks of one half on which the rules agree with the label.
func agreement(t *testing.T, parity int) (agreed int) {
	t.Helper()
	data, err := os.ReadFile("testdata/tasks.txt")
	if err != nil {
		t.Fatal(err)
	}
	n := 0
	for line := range strings.Lines(string(data)) {
		label, task, _ := strings.Cut(strings.TrimSpace(line), " ")
		if label == "#" {
			continue
		}
		if n++; n%2 != parity {
			continue
		}
		if d := score(task); d.ShouldLoop == (label == "loop") {
			agreed++
		} else {
			t.Logf("labelled %s, scored %.2f: %s", label, d.Score, task)
		}
	}
	if n != 40 {
		t.Fatalf("there are %d tasks", n)
	}
	t.Logf("the rules agree with %d of 20 model-labelled tasks", agreed)
	return agreed
}

func TestAgreementOnTuningHalf(t *testing.T) {
	if agreed := agreement(t, 1); agreed < 19 {
		t.Errorf("only %d agree", agreed)
	}
}

// No rule may be changed for the sake of these tasks, so only a collapse fails.
func TestAgreementOnHeldOutHalf(t *testing.T) {
	if agreed := agreement(t, 0); agreed <= 10 {
		t.Errorf("only %d agree, which is what one answer for all would score", agreed)
	}
}

func TestAMigrationIsACampaign(t *testing.T) {
	for task, files := range map[string]string{
		"Migrate 3,500 test files from Enzyme to React Testing Library":       "**/*",
		"Convert every file under src/legacy from JavaScript to TypeScript":   "src/legacy/**/*.js",
		"Add type hints to all 30 Python modules":                             "**/*.py",
		"Replace the old logger in each of the files matching `app/**/*.rb`.": "app/**/*.rb",
		"Rename the variable tmp to buffer in parser.go":                      "",
		"Should we migrate all modules to Rust?":                              "",
	} {
		d := score(task)
		if d.Campaign != (files != "") || d.Campaign && !d.ShouldLoop {
			t.Errorf("%q: campaign is %t, and loop %t", task, d.Campaign, d.ShouldLoop)
		}
		s, err := Adviser{}.Suggest(t.Context(), task, goProject, Pins{})
		if got := strings.Join(s.Definition.Each.Files, " "); got != files || err != nil {
			t.Errorf("%q: the files are %q: %v", task, got, err)
		}
	}
}
