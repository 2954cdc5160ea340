package foreign

import (
	"encoding/binary"
	"fmt"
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
	for run, guarded := range map[string]bool{
		`test -z "$(gh issue list)"`: true, "test -z \"`gh issue list`\"": true, "! gh pr view 3": true,
		"gh issue list \\\n| wc -l": true, "cd a&&gh issue list | wc -l": true, "gh pr checks 3": false, "echo high | wc -l": false,
	} {
		if in, err := readSource(run, ""); err != nil || strings.HasPrefix(in.Definition.Verify[0].Run, "gh auth status") != guarded {
			t.Errorf("%q gives %+v, %v", run, in.Definition.Verify, err)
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
