package editor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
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
		err = toml.Unmarshal([]byte(text), &s)
		return s, err
	}
	plain, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return nil, err
	}
	d := json.NewDecoder(bytes.NewReader(plain))
	d.UseNumber()
	err = d.Decode(&s)
	return s, err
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

// An edit adds an entry under some keys of one file, or removes it.
type edit struct {
	path        string
	keys        []string
	add, remove func(*Plan) error
}

// try gives the edit a config of any text. Either it refuses and changes nothing, or its result parses, has the
// other settings as they were, needs no second edit, and goes back to the same bytes.
func (e edit) try(t *testing.T, r Request, text string) {
	f := &file{path: e.path, old: version{true, text}, new: version{true, text}, emptyOriginals: emptyOriginals{}}
	p := &Plan{Request: r, layout: r.Place.layout(r.Host), files: []*file{f}}
	others := func(text string) string {
		s, err := readSettings(r.Host, e.path, text)
		if err != nil {
			t.Fatalf("%q became %q, which does not parse: %v", f.old.text, text, err)
		}
		return fmt.Sprintf("%#v", apart(s, e.keys))
	}
	if err := e.add(p); err != nil {
		if f.new != f.old {
			t.Fatalf("%q was refused (%v), but became %q", text, err, f.new.text)
		}
		return
	}
	with, added := f.new.text, p.Steps[0].Action == Add
	if others(with) != others(text) {
		t.Fatalf("%q became %q, which has other settings", text, with)
	}
	if err := e.add(p); err != nil || f.new.text != with || added && p.Steps[1].Action != Same {
		t.Fatalf("%q became %q, and a second install made %q (%v)", text, with, f.new.text, err)
	}
	err := e.remove(p)
	if added && (err != nil || f.new != f.old) || others(f.new.text) != others(text) {
		t.Fatalf("%q became %q, and then %q (%v)", text, with, f.new.text, err)
	}
}

// fuzzEdits tries the edits of some hosts. With force, an entry that a person wrote is taken out too.
func fuzzEdits(f *testing.F, hosts []Host, seeds []string) {
	for i, text := range seeds {
		f.Add(text, uint8(i), i%2 == 0)
	}
	place := Place{Project: f.TempDir(), Home: "/nowhere", Getenv: func(string) string { return "" }}
	f.Fuzz(func(t *testing.T, text string, host uint8, force bool) {
		h := hosts[int(host)%len(hosts)]
		r, l := Request{Host: h, Place: place, Program: "looptick", Force: force}, place.layout(h)
		edit{l.config(), h.serverKeys(), (*Plan).addServer, func(p *Plan) error { return p.removeServer(l.config()) }}.try(t, r, text)
		if l.hooks != "" {
			edit{l.hooks, h.hook.list, (*Plan).addHook, (*Plan).removeHook}.try(t, r, text)
		}
	})
}

func hostsWith(toml bool) []Host {
	return slices.DeleteFunc(slices.Clone(hosts), func(h Host) bool { return h.formatOf(h.project.configs[0]).toml != toml })
}

func FuzzJSONEdits(f *testing.F) {
	fuzzEdits(f, hostsWith(false), append(samples("a.json"), saved(
		"{\"mcpServers\": {\n  \"looptick\": {\"command\": \"mine\"}, // ours\n  \"b\": [1, 2,]\n}, \"mcp\": {\"looptick\": 1, \"servers\": {\"looptick\": 1}}}\n",
		`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "old prospect --hook claude 2>/dev/null || true"}]}, 1]}}`,
	)...))
}

func FuzzTOMLEdits(f *testing.F) {
	fuzzEdits(f, hostsWith(true), append(samples("a.toml"), saved(
		"a = 1\n\n[mcp_servers.looptick] # ours\ncommand = 'x'\nargs = [\n  'mcp',\n]\n# b\n[b]\nc = {d = 1}\n[[ mcp_servers . \"looptick\".env ]]\nA = \"\"\"\nb\"\"\"\n",
		"[mcp_servers.looptick]\n[a]\n",
	)...))
}
