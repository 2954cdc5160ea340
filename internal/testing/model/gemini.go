package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// gemini is Google's API.
type gemini struct{}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text       string
		InlineData *struct {
			MimeType string
			Data     []byte
		}
		FunctionResponse *struct {
			geminiContent
			Response struct{ Output, Error string }
		}
	}
}

func (c geminiContent) collect(r *Request) (text string) {
	for _, p := range c.Parts {
		switch f := p.FunctionResponse; {
		case p.InlineData != nil:
			r.Images = append(r.Images, Image{p.InlineData.MimeType, p.InlineData.Data})
		case f != nil:
			result := Result{Text: f.Response.Output + f.Response.Error + f.collect(r), IsError: f.Response.Error != ""}
			r.Results = append(r.Results, result)
		default:
			text += p.Text + "\n"
		}
	}
	return text
}

func (gemini) decode(r *http.Request) (Request, bool, error) {
	var body struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct{ FunctionDeclarations []struct{ Name string } }
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, false, err
	}
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	req := Request{Model: model}
	req.System = body.SystemInstruction.collect(&req)
	for _, t := range body.Tools {
		for _, f := range t.FunctionDeclarations {
			req.Tools = append(req.Tools, f.Name)
		}
	}
	for _, c := range body.Contents {
		if c.Role == "user" {
			req.Prompt += c.collect(&req)
		}
	}
	return req, method == "streamGenerateContent", nil
}

func (gemini) stream(w io.Writer, r Reply, _ string, _ int) {
	part := `"text":` + quote(r.text)
	if r.tool != "" {
		part = fmt.Sprintf(`"functionCall":{"name":%s,"args":%s}`, quote(r.tool), r.input)
	}
	u := r.usage
	_, _ = fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[{%s}]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`+"\n\n", part, u.Input, u.Output, u.Input+u.Output)
}
