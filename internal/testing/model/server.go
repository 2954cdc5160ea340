// Package model is a scripted Anthropic Messages server on loopback, for
// running a real agent program with no model behind it.
package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Key is a made-up API key. The server accepts any key, and records it.
const Key = "made-up-model-key-7f3a91c2"

// T is the part of testing.TB that a Server needs.
type T interface {
	Errorf(format string, args ...any)
	Cleanup(func())
}

// A Server answers each request with the next reply of its script.
type Server struct {
	URL string // for ANTHROPIC_BASE_URL

	t    T
	done chan struct{}

	mu       sync.Mutex
	script   []Reply
	requests []Request
}

// New starts a server that stops with the test. A request past the script's
// end fails the test.
func New(t T, script ...Reply) *Server {
	s := &Server{t: t, done: make(chan struct{}), script: slices.Clone(script)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.serve)
	server := httptest.NewServer(mux)
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.done)
		server.Close()
	})
	return s
}

// Env returns the NAME=value pairs that point Claude Code at the server.
func (s *Server) Env() []string {
	return []string{"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key}
}

// Add appends replies to the script.
func (s *Server) Add(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Requests returns the requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Left returns how many replies have not been asked for.
func (s *Server) Left() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.script)
}

// next records a request, and returns its reply and its number.
func (s *Server) next(req Request) (Reply, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	n := len(s.requests)
	if len(s.script) == 0 {
		s.t.Errorf("model: request %d is past the end of the script; its tool results: %+v", n, req.Results)
		return Fail(http.StatusBadRequest, "invalid_request_error", "the script has ended"), n
	}
	reply := s.script[0]
	s.script = s.script[1:]
	return reply, n
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	req, stream, err := decode(r)
	if err != nil {
		s.t.Errorf("model: cannot read a request: %v", err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply, n := s.next(req)
	maps.Copy(w.Header(), reply.header)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case reply.hang:
		select {
		case <-r.Context().Done():
		case <-s.done:
		}
	case reply.status != 0:
		w.WriteHeader(reply.status)
		_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":%s,"message":%s}}`, quote(reply.errorType), quote(reply.text))
	case !stream:
		s.t.Errorf("model: request %d did not ask for a stream, and only streams are served", n)
		w.WriteHeader(http.StatusBadRequest)
	default:
		reply.stream(w, req.Model, n)
	}
}

// stream sends the reply as the server-sent events of message number n.
func (r Reply) stream(w http.ResponseWriter, model string, n int) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event, fields string, args ...any) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, fmt.Sprintf(fields, args...))
	}
	u := cmp.Or(r.usage, Usage{Input: defaultInput, Output: defaultOutput})
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(r.text)+`}`, "end_turn"
	if r.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%s,"input":{}}`, n, quote(r.tool))
		delta, stop = `{"type":"input_json_delta","partial_json":`+quote(string(r.input))+`}`, "tool_use"
	}
	send("message_start", `,"message":{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],"usage":`+
		`{"input_tokens":%d,"output_tokens":1,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d}}`,
		n, quote(model), u.Input, u.CacheRead, u.CacheWrite)
	send("content_block_start", `,"index":0,"content_block":%s`, block)
	send("content_block_delta", `,"index":0,"delta":%s`, delta)
	send("content_block_stop", `,"index":0`)
	send("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, u.Output)
	send("message_stop", "")
}
