package model

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
)

// A Request is what the client sent. Each one repeats the whole conversation.
type Request struct {
	Path    string
	Key     string // from x-api-key or x-goog-api-key, or else the Authorization header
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

// addImage records the picture in a data URL.
func (r *Request) addImage(url string) {
	mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	data, _ := base64.StdEncoding.DecodeString(encoded) // a test then misses its picture
	r.Images = append(r.Images, Image{mediaType, data})
}

var placeholder = regexp.MustCompile(`\{\{\w+\}\}`)

// recall fills a call's placeholders from the results so far, whose JSON may be inside a string.
func (r *Request) recall(input []byte) []byte {
	return placeholder.ReplaceAllFunc(input, func(match []byte) []byte {
		field := regexp.MustCompile(`"` + strings.Trim(string(match), "{}") + `\\?":\s*\\?"([^"\\]*)`)
		for _, result := range slices.Backward(r.Results) {
			if found := field.FindStringSubmatch(result.Text); found != nil {
				return []byte(found[1])
			}
		}
		return match
	})
}

// AsksForReview reports whether the request is one of the reviewer's.
func (r Request) AsksForReview() bool {
	return strings.Contains(r.Prompt, "You are reviewing a change that another agent made")
}
