package install

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// settings is a config as a parser that does no editing reads it.
type settings = map[string]any

func readSettings(h Host, path, text string) (s settings, err error) {
	form := h.formatOf(path)
	if text = strings.TrimPrefix(text, byteOrderMark); form.bare(text) {
		text = form.seed
	}
	if form.toml {
		return s, toml.Unmarshal([]byte(text), &s)
	}
	plain, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return nil, err
	}
	d := json.NewDecoder(strings.NewReader(string(plain)))
	d.UseNumber()
	return s, d.Decode(&s)
}

// apart returns the settings without what the keys lead to, and without the tables that this leaves empty.
func apart(s settings, keys []string) settings {
	rest := settings{}
	for key, value := range s {
		if key != keys[0] {
			rest[key] = value
		} else if inner, _ := value.(settings); len(keys) > 1 && len(apart(inner, keys[1:])) > 0 {
			rest[key] = apart(inner, keys[1:])
		}
	}
	return rest
}

// An edit adds or removes the entry at some keys.
type edit struct {
	path        string
	keys        []string
	add, remove func(*Plan) error
}

// holds gives an edit a config of any text. Either it is refused and nothing changes, or the result parses, has all
// other settings as they were, needs no second edit, and goes back to the same bytes.
func (e edit) holds(t *testing.T, r Request, text string) {
	f := &file{path: e.path, old: version{true, text}, new: version{true, text}, hollows: hollows{}}
	p := &Plan{Request: r, layout: r.Place.layout(r.Host), files: []*file{f}}
	if err := e.add(p); err != nil {
		if f.new != f.old {
			t.Fatalf("%q was refused (%v), but became %q", text, err, f.new.text)
		}
		return
	}
	with := f.new.text
	before, _ := readSettings(r.Host, e.path, text)
	after, err := readSettings(r.Host, e.path, with)
	// NaN is not equal to itself.
	if again, _ := readSettings(r.Host, e.path, text); err != nil || reflect.DeepEqual(before, again) && !reflect.DeepEqual(apart(before, e.keys), apart(after, e.keys)) {
		t.Fatalf("%q became %q, with other settings (%v)", text, with, err)
	}
	if err := e.add(p); err != nil || f.new.text != with || p.Steps[1].Action < Same {
		t.Fatalf("%q became %q, and then %q (%v)", text, with, f.new.text, err)
	}
	if err := e.remove(p); err != nil {
		t.Fatalf("%q became %q, which cannot be undone: %v", text, with, err)
	}
	if p.Steps[0].Action == Add && f.new != f.old {
		t.Fatalf("%q became %q, and then %q", text, with, f.new.text)
	}
	if left, err := readSettings(r.Host, e.path, f.new.text); err != nil || len(apart(left, e.keys)) != len(apart(before, e.keys)) {
		t.Fatalf("%q became %q, and then %q (%v)", text, with, f.new.text, err)
	}
}
