//go:build full

package intake

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"testing"

	"github.com/looptick/looptick/internal/testing/tools"
)

func TestPublishedPayloads(t *testing.T) {
	data, err := os.ReadFile(tools.Payloads(t))
	if err != nil {
		t.Fatal(err)
	}
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	if err := json.Unmarshal(data, &events); err != nil {
		t.Fatal(err)
	}
	got := map[string]int{}
	for _, e := range events {
		for i, example := range e.Examples {
			event, err := Read(e.Name, example)
			if err != nil || !complete(event) {
				t.Fatalf("%s, example %d: %#v, %v", e.Name, i, event, err)
			}
			name := e.Name
			if readers[name] == nil {
				name = "the rest"
			}
			got[name+": "+reflect.TypeOf(event).Name()]++
			if e.Name == "issue_comment" {
				got["with /loop: "+reflect.TypeOf(asCommand(t, example)).Name()]++
			}
		}
	}
	want := map[string]int{
		"issue_comment: Ignored": 9,
		"with /loop: Comment":    5,
		"with /loop: Ignored":    4, // edited or deleted

		"issues: IssueChanged": 25,
		"issues: Ignored":      4, // deleted, transferred or unlabeled

		"pull_request: PullChanged":                27,
		"pull_request: Closed":                     2,
		"pull_request_review: PullChanged":         4,
		"pull_request_review_comment: PullChanged": 5,

		"push: Pushed":  2,
		"push: Ignored": 4, // deletions
		"push: Other":   1, // a tag

		"workflow_run: WorkflowEnded":   3,
		"workflow_run: Ignored":         2,
		"workflow_dispatch: Dispatched": 2, // they name no loop
		"merge_group: MergeQueued":      2,
		"the rest: Other":               237,
	}
	if !maps.Equal(got, want) {
		t.Errorf("the examples give\n%#v, want\n%#v", got, want)
	}
}

// asCommand reads a comment's example with a command for its body, as none has one.
func asCommand(t *testing.T, example json.RawMessage) Event {
	var p struct {
		Action  string                     `json:"action"`
		Issue   json.RawMessage            `json:"issue"`
		Comment map[string]json.RawMessage `json:"comment"`
	}
	if err := json.Unmarshal(example, &p); err != nil {
		t.Fatal(err)
	}
	p.Comment["body"] = json.RawMessage(`"/loop status"`)
	data, err := json.Marshal(p)
	if err != nil {
		t.Fatal(err)
	}
	event, err := Read("issue_comment", data)
	if err != nil || !complete(event) {
		t.Fatalf("with /loop: %#v, %v", event, err)
	}
	return event
}

// complete reports whether an event has all that acting on it takes.
func complete(event Event) bool {
	switch e := event.(type) {
	case Ignored:
		return e.Why != ""
	case Comment:
		return e.ID != 0 && e.Issue != 0 && e.Author != "" && !e.Written.IsZero() && e.Text != ""
	case Pushed:
		return e.By != "" && e.Branch != "" && len(e.Before) == 40 && len(e.After) == 40
	case IssueChanged:
		return e.By != "" && e.Issue.Number != 0 && e.Issue.Title != "" && (e.Action != "labeled" || e.Label != "")
	case Other, Dispatched, WorkflowEnded:
		return true
	default:
		return !reflect.ValueOf(event).IsZero()
	}
}
