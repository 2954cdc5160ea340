package model

import "encoding/json"

type block struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	Content content `json:"content"`
	IsError bool    `json:"is_error"`
	Source  Image   `json:"source"`
	// ImageURL is OpenAI's: a string, or an object that holds one.
	ImageURL json.RawMessage `json:"image_url"`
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

// collect records the images and results in c, and returns its text.
func (r *Request) collect(c content) (text string) {
	for _, b := range c {
		switch b.Type {
		case "input_image", "image_url":
			var image struct{ URL string }
			if json.Unmarshal(b.ImageURL, &image.URL) == nil || json.Unmarshal(b.ImageURL, &image) == nil {
				r.addImage(image.URL)
			}
		case "text", "input_text":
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
