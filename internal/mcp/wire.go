package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A wire filters the host's input, because the SDK ends the server at a line that it cannot read. The
// wire answers such a line with an error, and passes the others on.
type wire struct {
	io.Closer
	in    *bufio.Reader
	ready bytes.Buffer

	mu  sync.Mutex // keeps the wire's and the SDK's messages from interleaving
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
		line, oversize, err := w.readLine()
		if oversize != nil {
			w.refuseOversize(*oversize)
		} else if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			w.admit(line)
		} else if err != nil {
			return 0, err
		}
	}
	return w.ready.Read(p)
}

// readLine returns the next line, or its outline if it is over the limit.
func (w *wire) readLine() (line []byte, oversize *outline, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = w.in.ReadSlice('\n')
		if line = append(line, part...); oversize == nil && len(line) > maxMessage {
			oversize = new(outline)
		}
		if oversize != nil {
			oversize.add(line)
			line = line[:0]
		}
	}
	return line, oversize, err
}

// admit passes a line's valid messages on one by one, because most batches make the SDK end the
// server.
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

// refuse answers an invalid message. It quotes only the id, because the rest may hold a secret.
func (w *wire) refuse(data []byte) {
	why := jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: `this is no JSON-RPC message; send an object with "jsonrpc": "2.0" and a method`}
	if !json.Valid(data) {
		why = jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the line is not JSON; send each message whole, on one line"}
	}
	respond(w, idOf(data), "error", &why)
}

const noID = "null"

// idOf returns a message's id as JSON.
func idOf(message []byte) string {
	var sent struct{ ID json.RawMessage }
	if json.Unmarshal(message, &sent) != nil || json.Unmarshal(sent.ID, new(string)) != nil && json.Unmarshal(sent.ID, new(int64)) != nil {
		return noID
	}
	return string(sent.ID)
}

func respond[T *jsonrpc.Error | *sdk.CallToolResult](to io.Writer, id, key string, value T) {
	said, _ := json.Marshal(value)                                                // numbers and strings always marshal
	_, _ = fmt.Fprintf(to, `{"jsonrpc":"2.0","id":%s,%q:%s}`+"\n", id, key, said) // if the host has disconnected, the input ends too
}
