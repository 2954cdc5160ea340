package harness

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// makeUse is the targets and variables of a makefile that decide how its tests run.
type makeUse struct {
	targets, vars set
	builds        set    // every goal that is asked for, with "" for the default
	goal          string // one that a check asks for
}

// maker follows one run of make.
type maker struct {
	*scanner
	vars  makeVars
	rules []statement
	use   *makeUse
	done  map[string]*unit
}

func builtInVars() makeVars { return makeVars{"MAKE": "make", "CC": "cc", "CXX": "c++", "SHELL": "sh"} }

func (s *scanner) make(args []string, how use) {
	m := maker{scanner: s.child(s.u), done: map[string]*unit{}, vars: builtInVars()}
	m.dir = join(s.dir, option(args, ".", "-C", "--directory"))
	m.vars["CURDIR"], m.vars["PWD"] = path.Join(root, m.dir), path.Join(root, m.dir)
	file := s.first(join(m.dir, option(args, "GNUmakefile", "-f", "--file")), join(m.dir, "makefile"), join(m.dir, "Makefile"))
	if file == "" {
		return
	}
	target, _ := s.h.base.resolve(file)
	if m.use = s.h.makes[target]; m.use == nil {
		m.use = &makeUse{targets: set{}, vars: set{}, builds: set{}}
	}
	m.load(file, set{})
	var goals []string
	for i, arg := range args {
		if name, value, ok := strings.Cut(arg, "="); ok {
			m.vars[name] = value
		} else if !isFlag(arg) && strings.Trim(arg, "0123456789*") != "" && (i == 0 || args[i-1] != "-C" && args[i-1] != "-f") {
			goals = append(goals, arg)
		}
	}
	for _, goal := range goals {
		m.use.builds[goal] = true
	}
	if len(goals) == 0 {
		m.use.builds[""] = true
		goals = m.defaultGoal()
	}
	for _, goal := range goals {
		key := file + "\x00" + goal
		if s.h.active[key] {
			continue
		}
		s.h.active[key] = true
		if u := m.target(goal, how); u != nil {
			s.u.add(call{unit: u, examined: how.examined})
			if u.gating {
				m.use.goal = goal
			}
		}
		delete(s.h.active, key)
	}
}

func (m *maker) load(name string, loaded set) {
	file, links := m.h.base.resolve(name)
	if loaded[file] {
		return
	}
	loaded[file], m.h.makes[file] = true, m.use
	for _, link := range links {
		m.u.marks[link] = ruleLink
	}
	for _, st := range flatten(parseMake(m.h.base.text(file))) {
		m.vars.define(st)
		if st.targets != "" {
			m.rules = append(m.rules, st)
		}
		directive, names, _ := strings.Cut(strings.TrimSpace(st.text), " ")
		if directive != "include" && directive != "-include" && directive != "sinclude" {
			continue
		}
		for name := range strings.FieldsSeq(m.vars.expand(names, set{})) {
			p := join(m.dir, name)
			// A new file here would be read as a part of the makefile.
			if directive != "include" || strings.Contains(names, "*") || strings.Contains(names, "wildcard") {
				m.h.includes = append(m.h.includes, include{p, m.use})
			}
			for _, found := range m.h.glob(p) {
				m.load(found, loaded)
			}
		}
	}
}

// include is a pattern of the files that a makefile reads if they exist.
type include struct {
	pattern string
	use     *makeUse
}

func (m *maker) defaultGoal() []string {
	if goal := m.vars[".DEFAULT_GOAL"]; goal != "" {
		return strings.Fields(goal)
	}
	for _, r := range m.rules {
		if names := strings.Fields(m.vars.expand(r.targets, set{})); len(names) > 0 && names[0][0] != '.' && !strings.Contains(names[0], "%") {
			return names[:1]
		}
	}
	return nil
}

// target describes the making of name, or returns nil if no rule makes it.
func (m *maker) target(name string, how use) *unit {
	if u, ok := m.done[name]; ok || m.exhausted() || len(m.done) > 2000 {
		return u
	}
	m.done[name] = nil
	u, used, targets := newUnit(""), set{}, set{}
	c := m.child(u)
	for _, r := range m.rules {
		wild, ok := m.matches(r, name)
		if !ok {
			continue
		}
		m.vars.expand(r.targets, used)
		// A pattern rule builds the work too.
		targets[name], targets[r.targets] = true, wild == "" || testRule(name) != "" || !strings.HasSuffix(name, ".o")
		prereqs := strings.Fields(strings.ReplaceAll(m.vars.expand(r.prereqs, used), "%", wild))
		for _, p := range prereqs {
			c.read(p)
			if wild != "" && len(p) > len(name)+8 {
				continue // the pattern would match its own prerequisite forever
			}
			if made := m.target(p, how); made != nil {
				u.add(call{unit: made})
			}
		}
		vars := maps.Clone(m.vars)
		vars["@"], vars["*"], vars["^"] = name, wild, strings.Join(prereqs, " ")
		vars["<"], _, _ = strings.Cut(vars["^"], " ")
		for _, line := range r.recipe {
			c.inline(strings.TrimLeft(vars.expand(line, used), "@+- \t"), nil, use{examined: how.examined})
		}
	}
	if len(targets) == 0 {
		return nil
	}
	u.name = name
	u.gating = m.h.gates(u)
	u.keep = func() {
		for t, kept := range targets {
			m.use.targets[t] = m.use.targets[t] || kept
		}
		maps.Copy(m.use.vars, used)
		if p := join(m.dir, name); !m.h.base.has(p) && path.Ext(p) == "" {
			m.h.mark(p, ruleUpToDate)
		}
	}
	m.done[name] = u
	return u
}

// matches reports whether a rule makes name, and what its % stands for.
func (m *maker) matches(r statement, name string) (wild string, ok bool) {
	names := strings.Fields(m.vars.expand(r.targets, set{}))
	for _, t := range names {
		prefix, suffix, pattern := strings.Cut(t, "%")
		rest, starts := strings.CutPrefix(name, prefix)
		if wild, ends := strings.CutSuffix(rest, suffix); pattern && t != "%" && starts && ends {
			return wild, true
		}
	}
	return "", slices.Contains(names, name)
}
