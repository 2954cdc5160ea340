package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

const globChars = "*?["

// glob lists the base files that a path or pattern names.
func (h *Harness) glob(pattern string) []string {
	i := strings.IndexAny(pattern, globChars)
	switch {
	case h.base.has(pattern):
		return []string{pattern}
	case i < 0 || vague(pattern):
		return nil
	}
	found, ok := h.globs[pattern]
	if !ok {
		for _, p := range h.under(pattern[:i]) {
			if doublestar.MatchUnvalidated(pattern, p) {
				found = append(found, p)
			}
		}
		h.globs[pattern] = found
	}
	return found
}

// vague reports whether a pattern is made only of unknowns.
func vague(pattern string) bool { return strings.Trim(pattern, "*/.") == "" }

// follow returns the path that name resolves to, and the symbolic links on the way.
func (s *scanner) follow(name string) (string, []string) {
	p := join(s.dir, name)
	if rest, ok := strings.CutPrefix(name, unknown+"/"); ok && len(s.h.glob(p)) == 0 {
		// An unknown folder is most often the script's own, or the root.
		if p = join(path.Dir(s.u.path), rest); !s.h.base.has(p) {
			p = path.Clean(rest)
		}
	}
	return s.h.base.resolve(p)
}

// read notes arguments that may name files.
func (s *scanner) read(args ...string) {
	for _, arg := range args {
		if isFlag(arg) {
			_, arg, _ = strings.Cut(arg, "=")
		}
		p, _ := s.follow(arg)
		if arg == "" || vague(path.Base(arg)) && vague(path.Dir(arg)) || path.IsAbs(p) || strings.ContainsAny(p, " \n") {
			continue
		}
		found := s.h.glob(p)
		isTest := len(found) > 0 && testRule(p) != "" || len(s.h.under(p+"/")) > 0 && testRule(p+"/x") != ""
		// A program does not become a test because a test file is passed to it as an argument.
		s.u.refers = s.u.refers || isTest && !slices.Contains(s.args[1:], arg)
		if len(found) == 0 {
			found = []string{p}
		}
		s.u.reads = append(s.u.reads, found...)
	}
}

// start follows the scripts that name stands for.
func (s *scanner) start(name string, args []string, sourced bool, how use) {
	p, links := s.follow(name)
	if vague(name) || path.IsAbs(p) {
		return
	}
	s.read(args...)
	if sourced && how.guarded && named(p, localWords) { // . ./local.sh || true
		s.u.probes[p] = false
	}
	c := call{sourced: sourced, examined: how.examined, args: len(args) > 0, checks: slices.ContainsFunc(args, func(a string) bool { return checkFlags[a] })}
	found := s.h.glob(p)
	if !s.h.base.has(p) && strings.ContainsAny(p, globChars) {
		c.glob = p
	}
	if len(found) == 0 {
		found = []string{p}
	}
	for _, file := range found {
		file, more := s.h.base.resolve(file)
		c.unit = s.file(file, args, sourced)
		for _, link := range slices.Concat(links, more) {
			c.marks[link] = ruleLink
		}
		// A script counts as a test if the link to it is named like one.
		c.runs = c.runs || len(links) > 0 && !sourced && (testRule(join(s.dir, name)) != "" || named(name, driverWords) && !how.examined)
		s.u.add(c)
	}
}

// file describes a script of base.
func (s *scanner) file(p string, args []string, sourced bool) *unit {
	key := strings.Join(append([]string{p, s.dir}, args...), "\x00")
	if u := s.h.units[key]; u != nil && !sourced {
		return u
	}
	u := newUnit(p)
	if s.h.active[p] || !s.h.base.has(p) || s.exhausted() {
		return u
	}
	s.h.active[p] = true
	defer delete(s.h.active, p)
	c := s.child(u)
	c.args = append([]string{path.Join(root, p)}, args...)
	switch text := s.h.base.text(p); {
	case strings.Contains(text, "\x00"):
	case !s.h.isShell(p):
		c.scanNonShell(text)
	case sourced:
		c.args, c.vars, c.funcs = s.args, s.vars, s.funcs
		c.script(text, use{})
		s.dir = c.dir
	default:
		c.script(text, use{})
	}
	s.h.units[key] = u
	return u
}

var shellShebang = lazyregexp.MustCompile(`^#!.*\b(\w{0,2}sh|bats)\b`)

// isShell reports whether p, if it is run, is read by a shell.
func (h *Harness) isShell(p string) bool {
	if isCode(p) {
		return shellExts[path.Ext(p)]
	}
	text := h.base.text(p)
	return !strings.HasPrefix(text, "#!") || shellShebang.MatchString(text)
}

func (s *scanner) first(candidates ...string) string {
	for _, p := range candidates {
		if target, _ := s.h.base.resolve(p); s.h.base.has(target) {
			return p
		}
	}
	return ""
}

// locate finds the file that an import or an option names.
func (s *scanner) locate(dir, name string) string {
	p := join(dir, name)
	return s.first(p, p+".js", p+".cjs", p+".mjs", p+".ts", p+"/index.js", p+".rb", join(dir, strings.ReplaceAll(name, ".", "/")+".py"))
}

func (s *scanner) module(name string) string {
	name = strings.ReplaceAll(name, ".", "/")
	for _, dir := range []string{s.dir, path.Dir(s.u.path), join(s.dir, "src")} {
		if p := s.first(join(dir, name+".py"), join(dir, name+"/__main__.py")); p != "" {
			return p
		}
	}
	return ""
}

// entryPoint returns the file that a tool runs when it is given name.
func (s *scanner) entryPoint(tool, name string) string {
	p := s.locate(s.dir, name)
	switch {
	case p != "":
	case tool == "go":
		p = s.first(join(s.dir, name+"/main.go"), join(s.dir, name+"/"+path.Base(name)+".go"))
	case tool == "java":
		p = s.first(s.h.glob("**/" + strings.ReplaceAll(name, ".", "/") + ".java")...)
	}
	if p == "" {
		return name
	}
	return path.Join(root, p)
}
