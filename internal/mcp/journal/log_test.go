package journal_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/mcp/journal"
)

var (
	noon   = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	action = journal.Acted{Object: journal.Object(`{"did":"work"}`)}
)

const verified = `"verifier": {"type": "shell", "command": "true"}, "stop": {"any": [{"type": "verifier_pass"}, {"type": "max_iter", "value": 9}]}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// create begins the loop "a" in a new folder, with a config that has those keys.
func create(t *testing.T, keys string) (journal.Folder, *journal.Log) {
	t.Helper()
	config, err := foreign.ParseStartConfig([]byte("{" + keys + "}"))
	must(t, err)
	folder := journal.Folder(t.TempDir())
	log, err := folder.Create("a", noon, journal.Opened{Config: config, Root: "/project"})
	must(t, err)
	t.Cleanup(log.Close)
	return folder, log
}

func chunk(folder journal.Folder, name string) string {
	return filepath.Join(string(folder), "loops", "a", "1", "events", name+".jsonl")
}

// edit rewrites the first file of a loop's log.
func edit(t *testing.T, folder journal.Folder, change func(string) string) {
	t.Helper()
	data, err := os.ReadFile(chunk(folder, "0001"))
	must(t, err)
	must(t, os.WriteFile(chunk(folder, "0001"), []byte(change(string(data))), 0o600))
}

func TestALogReadsBackAcrossChunks(t *testing.T) {
	folder, log := create(t, verified+`, "condense": {"chunk_size": 2}`)
	seen := journal.Observed{Object: journal.Object(`{"cost_usd":0.25}`)}
	must(t, log.Append(noon, action, seen, action, seen))
	must(t, log.Append(noon, log.State.Close(journal.Stopped, "aborted", "")))

	var types []string
	read, err := folder.Read("a", func(e journal.Entry, _ []byte) { types = append(types, e.Fact.Type()) })
	must(t, err)
	if got := strings.Join(types, " "); got != "started action observation action observation stopped" {
		t.Errorf("the log has %s", got)
	}
	if read.Status != journal.Stopped || read.Iterations != 2 || read.Spend.Reported != 0.5 {
		t.Errorf("the log folds into %+v", read.State)
	}
	if files, _ := filepath.Glob(chunk(folder, "*")); len(files) != 3 {
		t.Errorf("six entries, two to a file, are in %v", files)
	}
}

func TestALoopHasOneOwner(t *testing.T) {
	folder, log := create(t, verified)
	if _, err := folder.Own("a"); !errors.Is(err, journal.ErrOwned) || !folder.Owned("a") {
		t.Fatalf("a second owner got %v", err)
	}
	log.Close()
	if folder.Owned("a") {
		t.Error("the loop is owned after Close")
	}
	next, err := folder.Own("a")
	must(t, err)
	next.Close()
	for _, id := range []string{"b", "../loops/a", ""} {
		if _, err := folder.Own(id); !errors.Is(err, journal.ErrNotFound) {
			t.Errorf("Own(%q) = %v", id, err)
		}
	}
}

func TestTheNextOwnerRepairsAnUnfinishedWrite(t *testing.T) {
	for name, tt := range map[string]struct {
		lost, actions int
		torn          bool
	}{"half a line": {20, 1, true}, "only the newline": {1, 2, false}} {
		t.Run(name, func(t *testing.T) {
			folder, log := create(t, verified)
			must(t, log.Append(noon, action, action))
			log.Close()
			edit(t, folder, func(text string) string { return text[:len(text)-tt.lost] })

			next, err := folder.Own("a")
			must(t, err)
			defer next.Close()
			if next.Torn != tt.torn || next.Iterations != tt.actions {
				t.Errorf("torn: %v, with %d actions", next.Torn, next.Iterations)
			}
			must(t, next.Append(noon, action))
			if read, err := folder.Read("a", nil); err != nil || read.Torn || read.Iterations != tt.actions+1 {
				t.Errorf("after one more action, torn: %v, with %d actions: %v", read.Torn, read.Iterations, err)
			}
		})
	}
}

func TestADamagedLogIsRefusedWithItsLine(t *testing.T) {
	for _, tt := range []struct{ old, damaged, want string }{
		{`"seq":2`, `"seq":5`, ":2: event 5 follows event 1"},
		{`"loop_id":"a","seq":2`, `"loop_id":"b","seq":2`, `:2: event 2 belongs to the loop "b"`},
		{`"type":"action"`, `"type":"danced"`, `:2: event type "danced"`},
		{`"type":"action","payload":{"did":"work"}`, `"type":"stopped","payload":{}`, ":3: event 3 follows the loop's end"},
		{`"work"}}`, `"wo`, ":2: unexpected end"},
		{`"v":1`, `"v":2`, ":1: event format 2"},
		{`"root"`, `"boot"`, `:1: started event (json: unknown field "boot")`},
		{`,"every":1`, ``, ":1: event 1: its config was written by a newer looptick"},
	} {
		folder, log := create(t, verified)
		must(t, log.Append(noon, action, action))
		edit(t, folder, func(text string) string { return strings.Replace(text, tt.old, tt.damaged, 1) })
		if _, err := folder.Read("a", nil); err == nil || !strings.Contains(err.Error(), "0001.jsonl"+tt.want) {
			t.Errorf("with %s: got %v, want %s", tt.damaged, err, tt.want)
		}
	}
}

func TestAppendingToADeletedFileFails(t *testing.T) {
	folder, log := create(t, verified)
	must(t, os.Remove(chunk(folder, "0001")))
	if err := log.Append(noon, action); err == nil || log.Iterations != 0 {
		t.Errorf("the state has %d actions, after the error %v", log.Iterations, err)
	}
}
