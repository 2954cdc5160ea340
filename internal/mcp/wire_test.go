package mcp_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/program"
)

func TestNoLineEndsTheServer(t *testing.T) {
	d := parallel(t)
	server := d.command(program.Path(), "mcp")
	in, err := server.StdinPipe()
	d.must(err)
	out, err := server.StdoutPipe()
	d.must(err)
	d.must(server.Start())
	defer func() { d.must(in.Close()); d.must(server.Wait()) }()
	const (
		ping, pong = `{"jsonrpc":"2.0","id":1,"method":"ping"}`, `"id":1,"result":{}`
		notJSON    = `"id":null,"error":{"code":-32700`
		noMessage  = `"id":null,"error":{"code":-32600`
	)
	answers := bufio.NewScanner(out)
	for _, c := range []struct{ line, want string }{
		{"\ufeff" + `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`, `"serverInfo"`},
		{"hello", notJSON},
		{ping[:20], notJSON},
		{ping + ping, notJSON},
		{"{}", noMessage},
		{"[]", noMessage},
		{"[[" + ping + "]]", noMessage},
		{"null", noMessage},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, noMessage},
		{`{"id":"a","method":"ping"}`, `"id":"a","error":{"code":-32600`},
		{"\n \r\n" + ping + " \r", pong},
		{`[{"jsonrpc":"2.0","method":"notifications/initialized"},{"jsonrpc":"2.0","id":2,"method":"ping"}]`, `"id":2,"result":{}`},
	} {
		_, err := io.WriteString(in, c.line+"\n")
		d.must(err)
		if !answers.Scan() {
			t.Fatalf("%q ended the server", c.line)
		}
		d.holds(answers.Text(), c.want)
	}
}

func TestAnswersEscapeWhatATerminalWouldObey(t *testing.T) {
	h := parallel(t).serve(nil)
	id := h.start(plain)
	h.observe(id, "\"said\":\"\u202e##[error]\"")
	h.on(id, "replay").has(`\u202e##\u005berror]`)
}

func TestAnOversizeAnswerOfTheHostsModelFailsTheJudge(t *testing.T) {
	options, _ := scripted(strings.Repeat("x", 5<<20))
	h := parallel(t).serve(options)
	id := h.start(judged)
	h.observe(id, ``)
	h.settled(id).has(`"verifier_passed":false`, "over the limit of 4 MB")
}
