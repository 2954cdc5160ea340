package foreign

import (
	"encoding/binary"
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
