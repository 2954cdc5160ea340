package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

// These give the guess at a response that does not say what it used, as when it is cut off.
const (
	bytesPerToken = 3
	// Reasoning is billed but not sent, so time is the only sign of it.
	tokensPerSecond = 100
	maxReasoning    = 32_000
)

// A meter finds what one response has used, in any provider's format, streamed or not.
type meter struct {
	sent  int // the bytes of text in the request
	began time.Time

	events   *lines  // set for a stream
	frames   *frames // set for a stream from Bedrock
	document []byte  // a response that is one JSON value

	tokens   spec.Tokens
	final    bool // tokens are the response's last word
	received int  // bytes of text
	failed   bool
}

// reading returns body, with all that is read from it passing through the meter.
func (m *meter) reading(body io.ReadCloser) io.ReadCloser {
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(body, m), body}
}

// Write tells a stream by its first byte, since gateways are careless with Content-Type.
func (m *meter) Write(p []byte) (int, error) {
	if m.frames == nil && m.events == nil && m.document == nil && len(p) > 0 && p[0] == 0 {
		m.frames = &frames{read: m.read}
	}
	if m.frames != nil {
		return m.frames.Write(p)
	}
	if start := bytes.TrimSpace(p); m.events == nil && m.document == nil {
		if len(start) == 0 {
			return len(p), nil
		}
		if start[0] != '{' && start[0] != '[' {
			m.events = &lines{read: func(line []byte) {
				if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
					m.read(data)
				}
			}}
		}
	}
	if m.events != nil {
		return m.events.Write(p)
	}
	if len(m.document) < maxBody {
		m.document = append(m.document, p...)
	}
	return len(p), nil
}

// used ends the reading, and returns the tokens to charge.
func (m *meter) used() spec.Tokens {
	var chunks []json.RawMessage
	switch {
	case m.events != nil:
		m.events.end()
	case json.Unmarshal(m.document, &chunks) == nil: // Gemini streams an array unless it is asked for events.
		for _, chunk := range chunks {
			m.read(chunk)
		}
	case json.Valid(m.document):
		m.read(m.document)
	default:
		m.received = len(m.document)
	}
	t := m.tokens
	if m.final || m.failed && m.received == 0 {
		return t
	}
	if t.Total() == t.Out {
		t.In = m.sent/bytesPerToken + 1
	}
	t.Out = max(t.Out, m.received/bytesPerToken, min(maxReasoning, int(time.Since(m.began).Seconds())*tokensPerSecond))
	return t
}

// read takes one event, or a whole response. Every provider's counts are totals so far.
func (m *meter) read(data []byte) {
	type holder struct{ Usage *usage }
	e := event[struct {
		Type                 string
		Usage, UsageMetadata *usage
		Message, Response    holder
		Candidates           []struct{ FinishReason string }
		Error                any
	}](data)
	m.failed = m.failed || e.Error != nil || e.Type == "error" || e.Type == "response.failed"
	m.received += outputSize(event[any](data), false)
	u := cmp.Or(e.Usage, e.UsageMetadata, e.Message.Usage, e.Response.Usage)
	if u == nil {
		return
	}
	// Anthropic may give the input only at the start, and Gemini its cached part only at the end.
	now, before := u.tokens(), m.tokens
	m.tokens = before.Plus(now.Beyond(before))
	m.tokens.In, m.tokens.Out = cmp.Or(now.In, before.In), now.Out
	m.final = m.tokens.Total() > 0 && e.Type != "message_start" && (len(e.Candidates) == 0 || e.Candidates[0].FinishReason != "")
}

// outputSize counts the bytes of what the model wrote in an event.
func outputSize(value any, written bool) (size int) {
	switch v := value.(type) {
	case string:
		if written {
			return len(v)
		}
	case []any:
		for _, item := range v {
			size += outputSize(item, written)
		}
	case map[string]any:
		for key, item := range v {
			size += outputSize(item, written || key == "delta" || key == "content")
		}
	}
	return size
}

// usage has every provider's names for its counts. A response fills in only its own.
type usage struct {
	// Anthropic's input leaves out what is cached, and OpenAI's Responses API includes it.
	Input      uint32 `json:"input_tokens"`
	Output     uint32 `json:"output_tokens"`
	CacheRead  uint32 `json:"cache_read_input_tokens"`
	CacheWrite uint32 `json:"cache_creation_input_tokens"`
	Writes     struct {
		Long uint32 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	InputDetails cachedPart `json:"input_tokens_details"`

	// These are Chat Completions'.
	Prompt        uint32     `json:"prompt_tokens"`
	Completion    uint32     `json:"completion_tokens"`
	Total         uint32     `json:"total_tokens"`
	PromptDetails cachedPart `json:"prompt_tokens_details"`

	// These are Gemini's.
	PromptTokenCount, ToolUsePromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount uint32
}

type cachedPart struct {
	Tokens uint32 `json:"cached_tokens"`
}

func (u usage) tokens() spec.Tokens {
	in := int(max(u.Input, u.Prompt, u.PromptTokenCount)) + int(u.ToolUsePromptTokenCount)
	cached := min(in, int(max(u.InputDetails.Tokens, u.PromptDetails.Tokens, u.CachedContentTokenCount)))
	t := spec.Tokens{
		In: in - cached, CacheRead: max(cached, int(u.CacheRead)), CacheWrite: int(u.CacheWrite), LongWrite: int(min(u.Writes.Long, u.CacheWrite)),
		Out: int(max(u.Output, u.Completion, u.CandidatesTokenCount)) + int(u.ThoughtsTokenCount),
	}
	t.Out += max(0, int(u.Total)-t.Total()) // Some gateways count reasoning only in the total.
	return t
}
