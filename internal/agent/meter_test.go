package agent

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

func events(data ...string) string {
	return "event: e\r\ndata: " + strings.Join(data, "\r\n\r\ndata:") + "\n\n"
}

func TestMeter(t *testing.T) {
	const (
		start = `{"type":"message_start","message":{"usage":{"input_tokens":10,"output_tokens":1,"cache_read_input_tokens":70,` +
			`"cache_creation_input_tokens":20,"cache_creation":{"ephemeral_1h_input_tokens":5}}}}`
		words     = `"thirty bytes of text, or so..."`
		responses = `"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":70},"output_tokens":5,"total_tokens":105}`
		chat      = `"usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":70},"completion_tokens":2,"total_tokens":105}`
		early     = `{"candidates":[{"content":{"parts":[{"text":` + words + `}]}}],"usageMetadata":{"promptTokenCount":100}}`
		late      = `{"candidates":[{"finishReason":"STOP"}],` +
			`"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":70,"candidatesTokenCount":2,"thoughtsTokenCount":3}}`
	)
	whole := spec.Tokens{In: 30, CacheRead: 70, Out: 5}
	for name, c := range map[string]struct {
		body string
		took time.Duration
		want spec.Tokens
	}{
		"messages":           {body: "\n{\n\"usage\": {\"input_tokens\": 30, \"cache_read_input_tokens\": 70, \"output_tokens\": 5}}", want: whole},
		"messages, streamed": {body: events(start, `{"type":"message_delta","usage":{"output_tokens":5}}`), want: spec.Tokens{In: 10, CacheRead: 70, CacheWrite: 20, LongWrite: 5, Out: 5}},
		"messages, cut off":  {body: events(start, `{"delta":{"text":`+words+`}}`) + `data: {"ty`, want: spec.Tokens{In: 10, CacheRead: 70, CacheWrite: 20, LongWrite: 5, Out: 10}},

		"responses":           {body: `{` + responses + `}`, want: whole},
		"responses, streamed": {body: events(`{"response":{"usage":null}}`, `{"type":"response.incomplete","response":{`+responses+`}}`), took: time.Hour, want: whole},
		"responses, cut off":  {body: events(`{"delta":` + words + `}`), want: spec.Tokens{In: 101, Out: 10}},

		"chat":           {body: `{"choices":[{"message":{"content":"a"}}],` + chat + `}`, want: whole},
		"chat, streamed": {body: events(`{"choices":[{"delta":{"content":"a"}}],"usage":null}`, `{"choices":[],`+chat+`}`, "[DONE]"), want: whole},

		"gemini":              {body: late, want: whole},
		"gemini, streamed":    {body: events(early, late), want: whole},
		"gemini, as an array": {body: "[" + early + ",\n" + late + "]", want: whole},
		"gemini, cut off":     {body: events(early), want: spec.Tokens{In: 100, Out: 10}},

		"usage in the model's words": {body: events(`{"delta":"{\"usage\":{\"input_tokens\":1}}"}`), want: spec.Tokens{In: 101, Out: 9}},
		"given up while it reasons":  {took: time.Hour, want: spec.Tokens{In: 101, Out: maxReasoning}},
		"an error at once":           {body: events(`{"type":"error","error":{"type":"overloaded_error"}}`)},
	} {
		m := &meter{sent: 100 * bytesPerToken, began: time.Now().Add(time.Minute - c.took)}
		passed, _ := io.ReadAll(m.reading(io.NopCloser(iotest.OneByteReader(strings.NewReader(c.body)))))
		if got := m.used(); got != c.want || string(passed) != c.body {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
