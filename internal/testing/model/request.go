package model

import (
	"encoding/json"
	"net/http"
)

// A Request is what the client sent. Each one repeats the whole conversation.
type Request struct {
	Key     string // from x-api-key, or else the Authorization header
	Model   string
	Effort  string
	System  string
	Prompt  string   // the text of the user's messages
	Tools   []string // the names of the tools offered
	Results []Result // the answers to tool calls, oldest first
	Images  []Image  // in the prompt or in a result
}

// A Result is what a tool call gave.
type Result struct {
	Text    string
	IsError bool
}

// An Image is a picture that was shown to the model.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type block struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	Content content `json:"content"`
	IsError bool    `json:"is_error"`
	Source  Image   `json:"source"`
}

// content is a list of blocks, for which the API lets a string stand.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(c))
}

// decode also reports whether the client asked for a stream.
func decode(r *http.Request) (req Request, stream bool, err error) {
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
	req = Request{Key: r.Header.Get("x-api-key"), Model: body.Model, Effort: body.OutputConfig.Effort}
	if req.Key == "" {
		req.Key = r.Header.Get("Authorization")
	}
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

// collect records the images and results in c, and returns its text.
func (r *Request) collect(c content) (text string) {
	for _, b := range c {
		switch b.Type {
		case "text":
			text += b.Text + "\n"
		case "image":
			r.Images = append(r.Images, b.Source)
		case "tool_result":
			result := Result{Text: r.collect(b.Content), IsError: b.IsError}
			r.Results = append(r.Results, result)
		}
	}
	return text
}
