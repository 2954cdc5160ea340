package harness

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
)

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
