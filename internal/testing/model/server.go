// Package model is a scripted server on loopback, for running a real agent
// program with no model behind it. It speaks Anthropic's Messages, OpenAI's
// Responses and Chat Completions, and Gemini's API.
package model

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Key is a made-up API key. The server accepts any key, and records it.
const Key = "made-up-model-key-7f3a91c2"

// T is the part of testing.TB that a Server needs.
type T interface {
	Errorf(format string, args ...any)
	Cleanup(func())
}

// An api is one provider's wire format.
type api interface {
	// decode also reports whether the client asked for a stream.
	decode(r *http.Request) (req Request, stream bool, err error)
	// stream sends the reply as the server-sent events of message number n.
	stream(w io.Writer, r Reply, model string, n int)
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
	for path, a := range map[string]api{
		"/v1/messages": anthropic{}, "/v1/responses": responses{}, "/v1/chat/completions": chat{}, "/v1beta/models/{call}": gemini{},
		"/model/{model}/invoke-with-response-stream": bedrock{}, "/v1/projects/{project}/locations/{region}/publishers/anthropic/models/{call}": anthropic{},
	} {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, a) })
	}
	mux.HandleFunc("POST /v1/oauth/token", signIn)
	server := httptest.NewServer(mux)
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.done)
		server.Close()
	})
	return s
}

// Env returns the NAME=value pairs that point every program at the server.
func (s *Server) Env() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key,
		"OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + Key,
		"GOOGLE_GEMINI_BASE_URL=" + s.URL, "GEMINI_API_KEY=" + Key,
		"COPILOT_PROVIDER_BASE_URL=" + s.URL + "/v1", "COPILOT_PROVIDER_API_KEY=" + Key,
	}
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

func (s *Server) serve(w http.ResponseWriter, r *http.Request, a api) {
	if strings.HasSuffix(r.URL.Path, ":countTokens") {
		http.NotFound(w, r) // Gemini CLI then estimates
		return
	}
	req, stream, err := a.decode(r)
	req.Path = r.URL.Path
	req.Key = cmp.Or(r.Header.Get("x-api-key"), r.Header.Get("x-goog-api-key"), r.Header.Get("Authorization"))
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
		_, _ = fmt.Fprintf(w, `{"type":"error","error":{"code":%d,"type":%s,"message":%s}}`, reply.status, quote(reply.errorType), quote(reply.text))
	case !stream:
		s.t.Errorf("model: request %d did not ask for a stream, and only streams are served", n)
		w.WriteHeader(http.StatusBadRequest)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		if a == (bedrock{}) {
			w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		}
		reply.usage = cmp.Or(reply.usage, Usage{Input: defaultInput, Output: defaultOutput})
		if reply.verb != "" {
			reply.tool, reply.input = toolsOf(a, req).call(reply.verb, reply.args)
		}
		reply.input = req.recall(reply.input)
		a.stream(w, reply, req.Model, n)
	}
}
