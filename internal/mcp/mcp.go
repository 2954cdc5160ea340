// Package mcp serves the Model Context Protocol. It decodes a host's tool calls, and passes them to
// package session.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/mcp/session"
	"github.com/looptick/looptick/internal/sys/output"
)

const instructions = `looptick records a loop, verifies it and says when to stop; you do the work.
Call loop.start, then loop.observe after each action until should_stop is true, then loop.finish.
Call the work done only if loop.finish says verified. loop.handoff passes a loop on to CI.`

// statelessProtocol is the first protocol version that forbids sampling between tool calls. A judge
// needs that, so only earlier versions are offered.
const statelessProtocol = "2026-07-28"

// A Server serves one host.
type Server struct {
	Loops   *session.Session
	Version string
	// Underscores names the tools loop_start and so on, for a host that refuses a dot.
	Underscores bool

	host atomic.Pointer[sdk.ServerSession]
}

// Tools returns the tools' names in their dotted form.
func Tools() (names []string) {
	for _, t := range tools() {
		names = append(names, t.name)
	}
	return names
}

// Serve speaks the protocol until in or ctx ends.
func (s *Server) Serve(ctx context.Context, in io.ReadCloser, out io.Writer) error {
	s.Loops.Sampling = s.sampling
	defer s.Loops.Close()
	server := sdk.NewServer(&sdk.Implementation{Name: "looptick", Version: s.Version}, &sdk.ServerOptions{
		Instructions:              s.withToolNames(instructions),
		SupportedProtocolVersions: slices.DeleteFunc(sdk.SupportedProtocolVersions(), func(v string) bool { return v >= statelessProtocol }),
	})
	for _, t := range tools() {
		schema, err := t.schema()
		if err != nil {
			return err
		}
		server.AddTool(&sdk.Tool{
			Name: s.withToolNames(t.name), Description: s.withToolNames(t.description), InputSchema: schema,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.readOnly},
		}, s.handler(ctx, t))
	}
	w := newWire(in, output.JSONWriter{To: out})
	// The SDK's line limit is off, because exceeding it would end the server. The wire refuses just the one message.
	err := server.Run(ctx, &sdk.IOTransport{Reader: w, Writer: nopCloser{w}, MaxLineLength: -1})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// withToolNames rewrites the tool names in a text to the form that the host was given.
func (s *Server) withToolNames(text string) string {
	if !s.Underscores || !strings.Contains(text, "loop.") {
		return text
	}
	for _, name := range Tools() {
		text = strings.ReplaceAll(text, name, strings.Replace(name, ".", "_", 1))
	}
	return text
}

func (s *Server) handler(serving context.Context, t tool) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (result *sdk.CallToolResult, _ error) {
		defer func() {
			if r := recover(); r != nil {
				result = s.errorResult(session.Internal.With("this is a bug: %v", r))
			}
		}()
		s.host.Store(req.Session)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		data, err := t.call(call{ctx, s.Loops, req})
		if err != nil {
			return s.errorResult(err), nil
		}
		return resultOf(data), nil
	}
}

// resultOf returns JSON both as structured content and as text, because some hosts read only text.
func resultOf(data json.RawMessage) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(output.EscapeJSON(data))}}, StructuredContent: data}
}

func (s *Server) errorResult(err error) *sdk.CallToolResult {
	said := session.Error{Code: session.Internal, Message: s.withToolNames(output.Cut(s.Loops.Secrets.Redact(err.Error()), 4000))}
	if e, ok := errors.AsType[*session.Error](err); ok {
		said.Code = e.Code
	}
	return errorResultOf(said)
}

func errorResultOf(said session.Error) *sdk.CallToolResult {
	data, _ := json.Marshal(said) // marshalling two strings cannot fail
	result := resultOf(data)
	result.IsError = true
	return result
}
