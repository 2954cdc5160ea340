package harness

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// object is a JSON object that keeps the order of its keys, which matters to Node.
type object []member

type member struct{ key, raw string }

func parseObject(text string) (object, bool) {
	dec := json.NewDecoder(strings.NewReader(text))
	if open, _ := dec.Token(); open != json.Delim('{') || !json.Valid([]byte(text)) {
		return nil, false
	}
	var o object
	for dec.More() {
		token, _ := dec.Token()
		key, ok := token.(string)
		var raw json.RawMessage
		var compact bytes.Buffer
		if !ok || dec.Decode(&raw) != nil || json.Compact(&compact, raw) != nil {
			return nil, false
		}
		o.set(key, compact.String())
	}
	return o, true
}

func (o object) get(key string) string {
	if i := slices.IndexFunc(o, func(m member) bool { return m.key == key }); i >= 0 {
		return o[i].raw
	}
	return ""
}

// set stores JSON text; empty text removes the key.
func (o *object) set(key, raw string) {
	switch i := slices.IndexFunc(*o, func(m member) bool { return m.key == key }); {
	case i < 0 && raw != "":
		*o = append(*o, member{key, raw})
	case i >= 0 && raw != "":
		(*o)[i].raw = raw
	case i >= 0:
		*o = slices.Delete(*o, i, i+1)
	}
}

func (o object) String() string {
	parts := make([]string, len(o))
	for i, m := range o {
		key, _ := json.Marshal(m.key) // a string always encodes
		parts[i] = string(key) + ":" + m.raw
	}
	return "{" + strings.Join(parts, ",") + "}"
}
