package intake

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/sys/ghapi"
)

func TestRead(t *testing.T) {
	const (
		person = `{"login":"octocat","type":"User"}`
		ours   = "<!-- looptick:deps#1 -->\n/loop continue"
	)
	comment := func(action, user, body string) string {
		return fmt.Sprintf(`{"action":%q,"issue":{"number":7,"pull_request":{}},"comment":{"id":5,"created_at":"2030-01-01T12:00:00Z","user":%s,"body":%q}}`, action, user, body)
	}
	issue := func(action, sender, state, body string) string {
		return fmt.Sprintf(`{"action":%q,"sender":%s,"label":{"name":"loop"},"issue":{"number":7,"title":"Crash","user":{"login":"hubot"},"state":%q,"body":%q}}`, action, sender, state, body)
	}
	push := func(ref string) string {
		return fmt.Sprintf(`{"ref":%q,"before":"a","after":"b","sender":%s}`, ref, person)
	}
	// Of an Ignored, a part of the reason is enough.
	for _, tt := range []struct {
		name, payload string
		want          Event
	}{
		{"issue_comment", comment("created", person, "Hm.\r\n/loop pause"), Comment{
			ghapi.Comment{ID: 5, Issue: 7, Author: "octocat", Body: "Hm.\r\n/loop pause", Written: time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)},
			"pause", &ghapi.Issue{Number: 7, Open: true, IsPull: true},
		}},
		{"issue_comment", comment("edited", person, "/loop"), Ignored{"edited"}},
		{"issue_comment", comment("deleted", person, "/loop"), Ignored{"deleted"}},
		{"issue_comment", comment("created", `{"login":"app","type":"Bot"}`, "/loop"), Ignored{"a bot's"}},
		{"issue_comment", comment("created", `{"login":"app[bot]"}`, "/loop"), Ignored{"a bot's"}},
		{"issue_comment", comment("created", person, ours), Ignored{"looptick's own"}},
		{"issue_comment", comment("created", "null", "> /loop"), Ignored{"no line"}},

		{"issues", issue("labeled", person, "open", "Boom"), IssueChanged{
			"octocat", "labeled", "loop", ghapi.Issue{Number: 7, Title: "Crash", Body: "Boom", Author: "hubot", Open: true},
		}},
		{"issues", issue("labeled", `{"type":"Bot"}`, "open", ""), Ignored{"a bot"}},
		{"issues", issue("labeled", person, "open", ours), Ignored{"looptick's own"}},
		{"issues", issue("labeled", person, "closed", ""), Ignored{"closed"}},
		{"issues", issue("unlabeled", person, "open", ""), Ignored{"lost a label"}},
		{"issues", issue("transferred", person, "open", ""), Ignored{"gone"}},
		{"issues", issue("closed", person, "closed", ours), Closed{7}},
		{"issues", `{}`, Ignored{"no issue"}},

		{"pull_request", `{"action":"synchronize","pull_request":{"number":8}}`, PullChanged{Number: 8, Matters: true}},
		{"pull_request", `{"action":"ready_for_review","pull_request":{"number":8,"head":{"ref":"looptick/deps"}}}`, Approved{Number: 8}},
		{"pull_request", `{"action":"ready_for_review","pull_request":{"number":8,"head":{"ref":"fix"}}}`, PullChanged{Number: 8}},
		{"pull_request_review", `{"action":"submitted","review":{"state":"approved"},"pull_request":{"number":8,"head":{"ref":"looptick/deps"}}}`, Approved{Number: 8}},
		{"pull_request_review", `{"action":"edited","review":{"state":"approved"},"pull_request":{"number":8,"head":{"ref":"looptick/deps"}}}`, PullChanged{Number: 8}},
		{"pull_request_review_comment", `{"action":"created","comment":{"id":5,"body":"/loop do it"},"pull_request":{"number":8}}`, PullChanged{Number: 8, Review: true, Ask: 5, Matters: true}},
		{"pull_request_review", `{"action":"submitted","review":{"id":5,"body":"/loop"},"sender":{"type":"Bot"},"pull_request":{"number":8}}`, PullChanged{Number: 8, Review: true}},
		{"pull_request_target", `{"action":"closed","pull_request":{"number":8}}`, Closed{8}},
		{"pull_request_review", `{"pull_request":null}`, Ignored{"no pull request"}},

		{"push", push("refs/heads/release/1"), Pushed{"octocat", "release/1", "a", "b"}},
		{"push", push("refs/heads/looptick-docs"), Pushed{"octocat", "looptick-docs", "a", "b"}},
		{"push", push("refs/heads/looptick/deps"), Ignored{"looptick's own"}},
		{"push", push("refs/heads/looptick-state"), StateChanged{}},
		{"push", push("refs/heads/looptick-ci/deps"), Ignored{"looptick's own"}},
		{"push", push("refs/tags/v1"), Other{}},
		{"push", `{"ref":"refs/heads/main","deleted":true}`, Ignored{"deleted"}},

		{"schedule", `{"schedule":"17 3 * * *"}`, Scheduled{"17 3 * * *"}},
		{"workflow_dispatch", `{"inputs":{"loop":" deps#3@17 "}}`, Dispatched{"deps#3@17"}},
		{"workflow_dispatch", `{"inputs":{"loop":true}}`, Dispatched{}},
		{"workflow_dispatch", `{"inputs":null}`, Dispatched{}},
		{"workflow_run", `{"action":"completed","workflow_run":{"id":9,"head_branch":"looptick-ci/deps"}}`, WorkflowEnded{Ours: true, Died: true, Run: ghapi.CIRun{ID: 9, File: ".", Branch: "looptick-ci/deps"}}},
		{"workflow_run", `{"action":"completed","workflow_run":{"id":9,"head_branch":null,"conclusion":"success"}}`, WorkflowEnded{Run: ghapi.CIRun{ID: 9, File: ".", Conclusion: "success"}}},
		{"workflow_run", `{"action":"requested"}`, Ignored{"not ended"}},
		{"release", `{"comment":"of another shape"}`, Other{}},
	} {
		got, err := Read(tt.name, []byte(tt.payload))
		ignored, _ := got.(Ignored)
		if part, is := tt.want.(Ignored); is && strings.Contains(ignored.Why, part.Why) {
			continue
		}
		if err != nil || !reflect.DeepEqual(got, tt.want) {
			t.Errorf("Read(%s, %s) = %#v, %v; want %#v", tt.name, tt.payload, got, err, tt.want)
		}
	}
	if _, err := Read("push", []byte("{")); err == nil || !strings.Contains(err.Error(), "the push event") {
		t.Errorf("malformed JSON gives %v", err)
	}
}

// A sweep reads a missed comment as it is now, and not as its author wrote it.
func TestAMissedCommentThatWasEditedIsNoCommand(t *testing.T) {
	got := commentEvent(ghapi.Comment{Author: "octocat", Body: "/loop approve", Edited: true}, nil)
	if ignored, _ := got.(Ignored); !strings.Contains(ignored.Why, "edited") {
		t.Errorf("got %#v", got)
	}
}
