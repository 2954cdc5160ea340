package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A wire stands between the host and the SDK, which would end the server at a line
// that it cannot read. It answers such a line itself, and passes the others on.
type wire struct {
	io.Closer
	in    *bufio.Reader
	ready bytes.Buffer

	mu  sync.Mutex // keeps our answers out of the middle of the SDK's
	out io.Writer
}

func newWire(in io.ReadCloser, out io.Writer) *wire {
	return &wire{Closer: in, in: bufio.NewReader(in), out: out}
}

func (w *wire) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(message)
}

func (w *wire) Read(p []byte) (int, error) {
	for w.ready.Len() == 0 {
		line, err := w.in.ReadBytes('\n')
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			w.admit(line)
		} else if err != nil {
			return 0, err
		}
	}
	return w.ready.Read(p)
}

// admit takes a batch apart, as the SDK ends the server at most of them.
func (w *wire) admit(line []byte) {
	var messages []json.RawMessage
	if line[0] != '[' || json.Unmarshal(line, &messages) != nil || len(messages) == 0 {
		messages = []json.RawMessage{line}
	}
	for _, message := range messages {
		if _, err := jsonrpc.DecodeMessage(message); err == nil && json.Valid(message) {
			w.ready.Write(message)
			w.ready.WriteByte('\n')
		} else {
			w.refuse(message)
		}
	}
}

// refuse quotes nothing of the line but its id, as it may hold a secret.
func (w *wire) refuse(data []byte) {
	why := jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: `this is no JSON-RPC message; send an object with "jsonrpc": "2.0" and a method`}
	if !json.Valid(data) {
		why = jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the line is not JSON; send each message whole, on one line"}
	}
	var sent struct{ ID json.RawMessage }
	if json.Unmarshal(data, &sent) != nil || json.Unmarshal(sent.ID, new(string)) != nil && json.Unmarshal(sent.ID, new(int64)) != nil {
		sent.ID = []byte("null")
	}
	said, _ := json.Marshal(why)                                                      // a number and a text
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", sent.ID, said) // a host that has gone ends the input too
}
