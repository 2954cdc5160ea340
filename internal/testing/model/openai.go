package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// openaiBody is a request to either of OpenAI's APIs.
type openaiBody struct {
	Model        string
	Stream       bool
	Instructions string
	Reasoning    struct{ Effort string }
	Effort       string `json:"reasoning_effort"`
	Tools        []struct {
		Name     string
		Function struct{ Name string }
	}
	Input, Messages []struct {
		Type, Role      string
		Content, Output content
	}
}

type openai struct{}

func (openai) decode(r *http.Request) (Request, bool, error) {
	var body openaiBody
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, false, err
	}
	req := Request{Model: body.Model, Effort: cmp.Or(body.Reasoning.Effort, body.Effort), System: body.Instructions}
	for _, t := range body.Tools {
		req.Tools = append(req.Tools, cmp.Or(t.Name, t.Function.Name))
	}
	for _, m := range slices.Concat(body.Input, body.Messages) {
		switch text := req.collect(slices.Concat(m.Content, m.Output)); {
		case m.Role == "user":
			req.Prompt += text
		case m.Role == "system" || m.Role == "developer":
			req.System += text
		case m.Role == "tool" || strings.HasSuffix(m.Type, "_output"):
			req.Results = append(req.Results, Result{Text: text})
		}
	}
	return req, body.Stream, nil
}

// responses is the Responses API.
type responses struct{ openai }

func (responses) stream(w io.Writer, r Reply, _ string, n int) {
	send := func(event, fields string) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q,%s}\n\n", event, event, fields)
	}
	item := `"type":"message","role":"assistant","content":[{"type":"output_text","text":` + quote(r.text) + `}]`
	switch {
	case r.tool == "":
	case r.input[0] == '"':
		item = fmt.Sprintf(`"type":"custom_tool_call","call_id":"call_%d","name":%s,"input":%s`, n, quote(r.tool), r.input)
	default:
		name := quote(r.tool)
		if namespace, tool, ok := strings.Cut(r.tool, "/"); ok {
			name = quote(tool) + `,"namespace":` + quote(namespace)
		}
		item = fmt.Sprintf(`"type":"function_call","call_id":"call_%d","name":%s,"arguments":%s`, n, name, quote(string(r.input)))
	}
	u := r.usage
	send("response.created", fmt.Sprintf(`"response":{"id":"resp_%d"}`, n))
	whole := fmt.Sprintf(`{"id":"item_%d",%s}`, n, item)
	item = `"output_index":0,"item":` + whole
	if r.tool == "" {
		send("response.output_item.added", item)
		send("response.output_text.delta", fmt.Sprintf(`"item_id":"item_%d","delta":%s`, n, quote(r.text)))
	}
	send("response.output_item.done", item)
	send("response.completed", fmt.Sprintf(`"response":{"id":"resp_%d","status":"completed","output":[%s],"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		n, whole, u.Input, u.Output, u.Input+u.Output))
}

// chat is the Chat Completions API.
type chat struct{ openai }

func (chat) stream(w io.Writer, r Reply, model string, n int) {
	send := func(choice, more string) {
		_, _ = fmt.Fprintf(w, `data: {"id":"chat_%d","object":"chat.completion.chunk","created":1,"model":%s,"choices":[{"index":0,%s}]%s}`+"\n\n",
			n, quote(model), choice, more)
	}
	delta, stop := `"content":`+quote(r.text), "stop"
	if r.tool != "" {
		stop = "tool_calls"
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%s,"arguments":%s}}]`,
			n, quote(r.tool), quote(string(r.input)))
	}
	u := r.usage
	send(`"delta":{"role":"assistant",`+delta+`}`, "")
	send(`"delta":{},"finish_reason":`+quote(stop),
		fmt.Sprintf(`,"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`, u.Input, u.Output, u.Input+u.Output))
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}
