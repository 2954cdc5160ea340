package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
)

// maxBody is above what any provider accepts in a request.
const maxBody = 64 << 20

// A request is what a program or its shell asks of a model.
type request struct {
	body   []byte
	fields object
	model  string
	gemini bool
}

// readRequest reads a request, and makes sure that its response will say what it used.
func readRequest(w http.ResponseWriter, r *http.Request) (req request, err error) {
	if req.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		return req, fmt.Errorf("it cannot be read: %w", err)
	}
	if len(req.body) > 0 {
		// Valid also bounds the depth to which decode recurses.
		if !json.Valid(req.body) || bytes.TrimSpace(req.body)[0] != '{' {
			return req, errors.New("it is not a JSON object; send one, uncompressed")
		}
		req.fields, _ = decode(json.NewDecoder(bytes.NewReader(req.body))).(object)
	}
	if req.model, _, req.gemini = strings.Cut(path.Base(r.URL.Path), ":"); !req.gemini {
		req.model = strings.Join(req.fields.texts("model"), " ")
	}
	if req.fields.isSet("background") {
		return req, errors.New("what a background response costs cannot be metered; leave `background` out")
	}
	if strings.HasSuffix(r.URL.Path, "/chat/completions") && req.fields.isSet("stream") {
		req.body, err = withUsage(req.body)
	}
	return req, err
}

// withUsage asks a stream of chat completions for its usage, which it otherwise leaves out.
func withUsage(body []byte) ([]byte, error) {
	fields := event[map[string]json.RawMessage](body)
	if event[map[string]any](fields["stream_options"])["include_usage"] == true {
		return body, nil
	}
	fields["stream_options"] = json.RawMessage(`{"include_usage":true}`)
	return json.Marshal(fields)
}

// An object keeps every member of a JSON object, since a provider may heed either of two that have one name.
type object []member

type member struct {
	name  string // in lower case and without underscores, as Gemini takes both fileUri and file_uri
	value any
}

// decode reads one value, which must be valid.
func decode(d *json.Decoder) any {
	d.UseNumber()
	token, _ := d.Token()
	switch token {
	case json.Delim('{'):
		var o object
		for d.More() {
			name, _ := decode(d).(string)
			o = append(o, member{strings.ToLower(strings.ReplaceAll(name, "_", "")), decode(d)})
		}
		_, _ = d.Token()
		return o
	case json.Delim('['):
		var list []any
		for d.More() {
			list = append(list, decode(d))
		}
		_, _ = d.Token()
		return list
	default:
		return token
	}
}

// texts returns the strings that have a name.
func (o object) texts(name string) (all []string) {
	for _, m := range o {
		if text, ok := m.value.(string); ok && m.name == name {
			all = append(all, text)
		}
	}
	return all
}

// isSet reports whether a member of that name is anything but null, false or an empty list.
func (o object) isSet(name string) bool {
	for _, m := range o {
		if list, isList := m.value.([]any); m.name == name && (len(list) > 0 || !isList && m.value != nil && m.value != false) {
			return true
		}
	}
	return false
}

// maxAttachment is how many bytes of text cost as much as a picture.
const maxAttachment = 2000 * bytesPerToken

// textSize counts the bytes of text in a part of a request.
func textSize(name string, value any) (size int) {
	switch v := value.(type) {
	case string:
		if name == "data" || strings.HasPrefix(v, "data:") {
			return min(len(v), maxAttachment)
		}
		return len(v)
	case []any:
		for _, item := range v {
			size += textSize(name, item)
		}
	case object:
		for _, m := range v {
			size += textSize(m.name, m.value)
		}
	}
	return size
}
