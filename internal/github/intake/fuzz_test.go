package intake

import (
	"strings"
	"testing"
)

func FuzzCommand(f *testing.F) {
	for _, seed := range []string{"/loop deps continue 2 go on", "> /loop cancel", "```\n/loop approve\n```\r\n /loop -- status", "<!-- /loop -->/loop set cost=3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		text, found := Find(body)
		if !found {
			return
		}
		command, err := Parse(text, []string{"deps"})
		if err == nil && !strings.Contains(strings.ToLower(body), string(command.Verb)) {
			t.Fatalf("%q is taken for %q", body, command.Verb)
		}
		if _, quoted := Find("> " + strings.NewReplacer("\n", "\n> ", "\r", "\r> ").Replace(body)); quoted {
			t.Fatalf("a quotation of %q is a command", body)
		}
	})
}

func FuzzEvent(f *testing.F) {
	f.Add(`{"action": "created", "issue": {"number": 1}, "comment": {"id": 2, "body": "/loop"}, "ref": "refs/heads/main", "inputs": {"loop": "a#1@2"}}`)
	f.Fuzz(func(t *testing.T, payload string) {
		for name := range readers {
			if event, err := Read(name, []byte(payload)); (event == nil) == (err == nil) {
				t.Fatalf("%s gives %v and %v", name, event, err)
			}
		}
	})
}
