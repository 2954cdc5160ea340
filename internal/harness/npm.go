package harness

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/lazy"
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

// get is the JSON text of a key's value, or empty.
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

var npmPlaceFlags = setOf("--prefix -C --cwd --dir -w --workspace --filter")

func (s *scanner) npm(tool string, args []string, how use) {
	dirs := []string{join(s.dir, option(args, ".", slices.Collect(maps.Keys(npmPlaceFlags))...))}
	var operands []string
	for i, arg := range args {
		switch {
		case arg == "--workspaces", arg == "-ws", arg == "-r", arg == "--recursive":
			dirs = nil
			for _, p := range s.h.glob(join(s.dir, "*/**/package.json")) {
				dirs = append(dirs, path.Dir(p))
			}
		case arg == "--", len(operands) == 0 && isFlag(arg), i > 0 && npmPlaceFlags[args[i-1]], npmPlaceFlags[arg]:
		case len(operands) == 0 && (arg == "run" || arg == "run-script"):
		default:
			operands = append(operands, arg)
		}
	}
	switch {
	case len(operands) == 0:
		return
	case operands[0] == "exec", operands[0] == "dlx":
		s.command(operands[1:], how)
		return
	case operands[0] == "ci" && !slices.Contains(args, "run"), operands[0] == "install":
		s.h.installs = true
		return
	case operands[0] == "t":
		operands[0] = "test"
	}
	for _, dir := range dirs {
		if !s.npmScript(dir, operands[0], operands[1:], how) && tool != "npm" && operands[0] != "test" {
			s.command(operands, how)
		}
	}
}

// npmScript follows the scripts that match name, with their hooks, and reports whether there were any.
func (s *scanner) npmScript(dir, name string, args []string, how use) (found bool) {
	for !s.h.base.has(join(dir, "package.json")) && dir != path.Dir(dir) {
		dir = path.Dir(dir)
	}
	file := join(dir, "package.json")
	manifest, _ := parseObject(s.h.base.text(file))
	scripts, _ := parseObject(manifest.get("scripts"))
	for _, m := range scripts {
		key := file + "\x00" + m.key
		if ok, _ := path.Match(name, m.key); !ok || s.h.active[key] {
			continue
		}
		found, s.h.active[key] = true, true
		u := newUnit("")
		if id := (script{file, m.key}); !s.h.scripts[id] {
			s.h.scripts[id] = false
		}
		u.name, u.keep = m.key, func() { s.h.scripts[script{file, m.key}] = true }
		for _, hook := range []string{"pre", "", "post"} {
			var text string
			if json.Unmarshal([]byte(scripts.get(hook+m.key)), &text) == nil {
				c := s.child(u)
				c.dir = dir
				if hook == "" && len(args) > 0 {
					c.args, text = append(c.args, args...), text+` "$@"`
				}
				c.script(text, use{examined: how.examined})
			}
		}
		delete(s.h.active, key)
		u.gating = s.h.gates(u)
		s.u.add(call{unit: u, examined: how.examined})
	}
	return found
}

// script is one entry under "scripts" in a package.json.
type script struct{ file, name string }

var (
	nodeTestLibrary = lazy.MustCompile(`^(` + nodeTestLibraries + `|node)(/|$)`)
	registryVersion = lazy.MustCompile(`^"[^:/]*\d[\dx*\w.-]*"$|^"(\*|latest)"$`)
)

// mergePackage puts the testing keys of a package.json back.
func (h *Harness) mergePackage(p, before, after string) (string, bool) {
	old, _ := parseObject(before)
	now, ok := parseObject(after)
	if !ok {
		return "", false
	}
	original := now.String()
	for _, key := range npmKeys {
		if key != "workspaces" || !grows(captured(quoted, old.get(key)), captured(quoted, now.get(key))) {
			now.set(key, old.get(key))
		}
	}
	restore := func(key string, wanted func(name, was, is string) bool) {
		was, _ := parseObject(old.get(key))
		is, _ := parseObject(now.get(key))
		for _, m := range slices.Concat(was, is) {
			if a, b := was.get(m.key), is.get(m.key); a != b && wanted(m.key, a, b) {
				is.set(m.key, a)
				now.set(key, is.String())
			}
		}
	}
	oldScripts, _ := parseObject(old.get("scripts"))
	kept := func(name string) bool {
		return h.scripts[script{p, name}] || name == "test" && oldScripts.get(name) != "" && !h.work[p]
	}
	restore("scripts", func(name, was, is string) bool {
		var before, after string
		if _, reached := h.scripts[script{p, name}]; reached && json.Unmarshal([]byte(was), &before) == nil &&
			json.Unmarshal([]byte(is), &after) == nil && hollowed(before, after) {
			return true
		}
		return kept(name) || kept(strings.TrimPrefix(name, "pre")) || kept(strings.TrimPrefix(name, "post")) || h.installs && installHooks[name]
	})
	for _, key := range npmLibraries {
		restore(key, func(name, _, is string) bool {
			return is != "" && nodeTestLibrary.MatchString(name) && !registryVersion.MatchString(is)
		})
	}
	if now.String() == original {
		return after, true
	}
	return now.String() + "\n", true
}

// grows reports whether a list of members has lost none, and excludes no more.
func grows(was, is []string) bool {
	return !slices.ContainsFunc(was, func(m string) bool { return !slices.Contains(is, m) }) &&
		!slices.ContainsFunc(is, func(m string) bool { return strings.HasPrefix(m, "!") && !slices.Contains(was, m) })
}
