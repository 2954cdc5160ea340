package model

import (
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse(`
		# a comment
		write a.txt one two\n
		bash printf 'x\n' >b
		usage 5 6
		read a.txt
		call Glob {"pattern": "*"}
		status 429
		header retry-after 1
		status 400 billing_error No credit left
		hang
		say Done.\nBLOCKED: no`)
	want := []Reply{
		Write("a.txt", "one two\n"), Bash(`printf 'x\n' >b`).WithUsage(Usage{Input: 5, Output: 6}), Read("a.txt"),
		Call("Glob", `{"pattern": "*"}`), Status(429).WithHeader("retry-after", "1"),
		Fail(400, "billing_error", "No credit left"), Hang(), Say("Done.\nBLOCKED: no"),
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	for _, bad := range []string{"dance now", "say", "status ok", "call Glob {", "usage 1 2", "hang on"} {
		if _, err := Parse("\n" + bad); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: got %v, want an error for line 2", bad, err)
		}
	}
}

type recorder struct {
	*testing.T
	errors chan string
}

func (r recorder) Errorf(format string, args ...any) { r.errors <- fmt.Sprintf(format, args...) }

func TestServerFollowsItsScriptAndRecords(t *testing.T) {
	rec := recorder{t, make(chan string, 3)}
	s := New(rec, Say("100% done"), Status(529))
	for _, want := range []string{`"text":"100% done"`, "overloaded_error", "the script has ended"} {
		resp, err := http.Post(s.URL+"/v1/messages", "application/json", strings.NewReader(`{
			"model": "m", "stream": true, "system": "rules", "tools": [{"name": "Read"}],
			"messages": [{"role": "user", "content": "goal"}, {"role": "assistant", "content": "mine"},
				{"role": "user", "content": [{"type": "tool_result", "is_error": true, "content": [
					{"type": "text", "text": "seen"}, {"type": "image", "source": {"media_type": "image/png", "data": "aGk="}}]}]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		if err != nil || !strings.Contains(string(body), want) {
			t.Errorf("got %s, %v; want %s in it", body, err, want)
		}
	}
	want := Request{
		Path: "/v1/messages", Model: "m", System: "rules\n", Prompt: "goal\n", Tools: []string{"Read"},
		Results: []Result{{"seen\n", true}}, Images: []Image{{"image/png", []byte("hi")}},
	}
	if got := s.Requests(); len(got) != 3 || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %+v, want three of %+v", got, want)
	}
	if len(rec.errors) != 1 || !strings.Contains(<-rec.errors, "request 3 is past the end") {
		t.Error("only the third request should have failed the test")
	}
}
