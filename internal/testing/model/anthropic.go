package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) decode(r *http.Request) (req Request, stream bool, err error) {
	var body struct {
		Model        string
		Stream       bool
		System       content
		OutputConfig struct{ Effort string } `json:"output_config"`
		Tools        []struct{ Name string }
		Messages     []struct {
			Role    string
			Content content
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, false, err
	}
	req = Request{Model: body.Model, Effort: body.OutputConfig.Effort}
	req.System = req.collect(body.System)
	for _, tool := range body.Tools {
		req.Tools = append(req.Tools, tool.Name)
	}
	for _, message := range body.Messages {
		switch message.Role {
		case "user":
			req.Prompt += req.collect(message.Content)
		case "system":
			req.System += req.collect(message.Content)
		}
	}
	return req, body.Stream, nil
}

func (anthropic) stream(w io.Writer, r Reply, model string, n int) {
	send := func(event, fields string, args ...any) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, fmt.Sprintf(fields, args...))
	}
	u := r.usage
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
