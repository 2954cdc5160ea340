package released_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
)

var update = flag.Bool("update", false, "rewrite the states and the prompts, but no log")

const (
	logs    = "testdata/1/*.jsonl"
	ledgers = "testdata/1/*.ledger.json"
)

func TestEventsAreWrittenAsTheyWereRead(t *testing.T) {
	for _, file := range files(t, logs) {
		for line := range bytes.Lines(read(t, file)) {
			roundTrip(t, file, line, new(loop.Event))
		}
	}
}

func TestLedgersAreWrittenAsTheyWereRead(t *testing.T) {
	for _, file := range files(t, ledgers) {
		// A day whose only hold was released is written as an empty object, which means the same as none.
		stored := bytes.Replace(read(t, file), []byte(`"daily": {},`), nil, 1)
		roundTrip(t, file, stored, new(ledger.Ledger))
	}
}

// roundTrip lets the order of keys change, which no reader minds.
func roundTrip(t *testing.T, file string, stored []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(stored, into); err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	written, err := json.Marshal(into)
	must(t, err)
	if !reflect.DeepEqual(decode[any](t, stored), decode[any](t, written)) {
		t.Errorf("%s has\n%s\nwhich is now written as\n%s", file, bytes.TrimSpace(stored), written)
	}
}

// A moment is an event, with the state that it led to.
type moment struct {
	event loop.Event
	state loop.State
}

func replay(t *testing.T, file string) (moments []moment) {
	t.Helper()
	var events []loop.Event
	for line := range bytes.Lines(read(t, file)) {
		events = append(events, decode[loop.Event](t, line))
		state, err := loop.Fold(events)
		must(t, err)
		moments = append(moments, moment{events[len(events)-1], state})
	}
	return moments
}

// compareEach holds what tell says of each log to the file with that extension
// beside it. Where there is nothing to say, there is no file.
func compareEach(t *testing.T, extension string, tell func(t *testing.T, file string) string) {
	for _, file := range files(t, logs) {
		name := strings.TrimSuffix(file, ".jsonl")
		t.Run(filepath.Base(name), func(t *testing.T) {
			got, golden := tell(t, file), name+extension
			want, err := os.ReadFile(golden)
			if !errors.Is(err, fs.ErrNotExist) {
				must(t, err)
			}
			switch {
			case got == string(want):
			case *update && got == "":
				must(t, os.Remove(golden))
			case *update:
				must(t, os.WriteFile(golden, []byte(got), 0o644))
			default:
				is, was, i := strings.Split(got+"(the end)", "\n"), strings.Split(string(want)+"(the end)", "\n"), 0
				for is[i] == was[i] {
					i++
				}
				t.Errorf("%s:%d\n was: %s\n now: %s\nIf that is meant, run with -update, and read the diff.", golden, i+1, was[i], is[i])
			}
		})
	}
}

func files(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if len(names) == 0 {
		t.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	return names
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	must(t, err)
	return data
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	must(t, json.Unmarshal(data, &value))
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
