package foreign

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

const sample = `{"goal": {"description": "Süß."},
"feedback_sources": [{"type": "command", "run": "true", "interpret": "exit 0 = pass"}],
"cadence": {"mode": "cron", "schedule": "interval:6h"}}`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := Read("loop.json", []byte(sample))
	if err != nil || want.Definition.On.Schedule[0].Cron != "0 */6 * * *" {
		t.Fatalf("got %+v, %v", want, err)
	}
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+sample)))
	for _, saved := range []string{"\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), string(wide)} {
		if got, err := Read("loop.json", []byte(saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", saved, got, err)
		}
	}
	if _, err := Read("loop.json", []byte(strings.Replace(sample, "ü", "\xfc", 1))); err == nil || !strings.Contains(err.Error(), "UTF-8") {
		t.Errorf("Latin-1 gives %v", err)
	}
}

func TestAScheduleThatNoDefinitionTakesIsLeftOut(t *testing.T) {
	for _, schedule := range []string{"TZ=UTC", "CRON_TZ=Europe/Berlin 0 3 * * *", "@daily", "0 0 30 2 *"} {
		in, err := Read("loop.json", []byte(strings.Replace(sample, "interval:6h", schedule, 1)))
		if err != nil || in.Definition.On.Any() || !strings.Contains(strings.Join(in.Unhonoured, "\n"), "fits no cron line") {
			t.Errorf("%q gives %+v, %v", schedule, in, err)
		}
	}
}

func readSource(run, interpret string) (Import, error) {
	return Read("loop.json", fmt.Appendf(nil, `{"goal": {"description": "g"}, "escalation_points": ["regression", "stall"],
		"feedback_sources": [{"type": " Command ", "run": %q, "interpret": %q}]}`, run, interpret))
}

func TestOnlyAReadingOfSuccessIsTaken(t *testing.T) {
	for reading, taken := range map[string]bool{
		"exit-code": true, "exit 0 = pass": true, "Exit code 0 means all tests pass.": true, "200 means the service is up": true,
		"exit 0 means work remains": false, "exit 0 is not done": false, "file exists means blocked": false, "exit 0 = fail": false,
	} {
		if in, err := readSource("true", reading); (err == nil) != taken || len(in.Unhonoured) > 0 {
			t.Errorf("%q gives %q, %v", reading, in.Unhonoured, err)
		}
	}
}

func TestAFailureOfGHIsNeverMasked(t *testing.T) {
	const (
		works     = "exit 0"
		loggedOut = "exit 4"
		limited   = `test "$1" = auth` // logged in, but every query fails
	)
	for _, c := range []struct {
		run, gh string
		passes  bool
	}{
		{`test -z "$(gh issue list)"`, works, true},
		{`test -z "$(gh issue list)"`, limited, false},
		{"test -z \"`gh issue list`\"", limited, false},
		{"gh issue list \\\n| wc -l", works, true},
		{"gh issue list \\\n| wc -l", limited, false},
		{"cd .&&gh issue list | wc -l", loggedOut, false},
		{"! gh issue list | grep .", limited, false},
		{"! gh pr view 3", limited, true},
		{"! gh pr view 3", loggedOut, false},
		{"gh pr view 3 || true", limited, true},
		{"gh pr view 3 || true", loggedOut, false},
		{"echo high | wc -l", loggedOut, true},
	} {
		bin := t.TempDir()
		in, err := readSource(c.run, "")
		if err := errors.Join(err, os.WriteFile(filepath.Join(bin, "gh"), []byte("#!/bin/sh\n"+c.gh), 0o755)); err != nil {
			t.Fatal(err)
		}
		check := exec.Command("sh", "-c", in.Definition.Verify[0].Run)
		check.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
		if out, err := check.CombinedOutput(); (err == nil) != c.passes {
			t.Errorf("%q with a gh of %q gives %v: %s", c.run, c.gh, err, out)
		}
	}
}

// Whatever is imported has a check, and is bounded.
func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add(`{"goal": "g", "success": {"type": "command", "command": "c", "expectExitCode": 1}, "maxAttempts": 2}`)
	f.Add(`{"stop": {"any": [{"type": "max_time", "value": "5m"}]}, "verifier": {"type": "llm_judge", "prompt": "p"}}`)
	f.Fuzz(func(t *testing.T, file string) {
		in, err := Read("f", []byte(file))
		if l := in.Definition.Limits; err == nil && (len(in.Definition.Verify) == 0 || l.Attempts < 1 || l.Cost <= 0 || l.Time <= 0 || l.AttemptTime <= 0) {
			t.Fatalf("%q gives %+v", file, in)
		}
	})
}
