package loop_test

import (
	"encoding/json"
	"testing"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/view"
)

func FuzzAddress(f *testing.F) {
	f.Add("deps+2#3@17")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := loop.ParseAddress(text); err == nil && a.String() != text {
			t.Fatalf("%q is read as %q", text, a)
		}
	})
}

// A log that was edited is refused, or else can be decided on and shown.
func FuzzLog(f *testing.F) {
	for _, mode := range []spec.Mode{"", spec.Race} {
		def := spec.Blank()
		def.Agent.Run, def.Verify, def.Supervise = "agent", []spec.Check{{Run: "unit"}}, spec.Supervise{Mode: mode, Width: 2, Rounds: 1}
		d := newDriver(def)
		for _, w := range []words{{"verify", "unit=A"}, {"attempt", "one", "unit=B"}, {"fault"}} {
			if record, ok := d.Next(d.Now).(loop.Record); ok {
				d.Add(record.Events...)
			} else if d.claim() {
				work(d, w)
			}
		}
		log, _ := json.Marshal(d.New)
		f.Add(log)
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		var events []loop.Event
		if json.Unmarshal(log, &events) != nil {
			return
		}
		if s, err := loop.Fold(events); err == nil && s.Seq > 0 && (view.Reader{}).Report(s, "", s.Updated)+view.History(s) == "" {
			t.Fatal("the run has no report")
		}
	})
}
