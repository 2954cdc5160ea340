package harness

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// makeMerger keeps the statements of base's makefile that affect the tests, and takes the rest from the attempt.
type makeMerger struct {
	*makeUse
	base     Tree
	was, is  makeVars
	original []statement
}

func (h *Harness) mergeMake(u *makeUse, before, after string) string {
	m := makeMerger{makeUse: u, base: h.base, was: builtInVars(), is: builtInVars(), original: parseMake(before)}
	attempt := parseMake(after)
	for _, st := range flatten(m.original) {
		m.was.define(st)
	}
	for _, st := range flatten(attempt) {
		m.is.define(st)
	}
	if len(u.targets) == 0 {
		if m.losesFailure(attempt) {
			return before
		}
		return after
	}
	merged := m.interleave(attempt)
	if m.losesFailure(parseMake(merged)) {
		return before
	}
	if slices.Equal(meaning(parseMake(merged)), meaning(attempt)) {
		return after
	}
	return merged
}

// interleave returns base's guarded statements in their order, interleaved with the attempt's allowed statements.
func (m *makeMerger) interleave(attempt []statement) string {
	index := map[string]int{}
	for i, key := range keys(m.original) {
		index[key] = i
	}
	// slots[i+1] is what stands for base's statement i; added[i+1] follows it, and the last of added ends the file.
	slots, added := make([]string, len(m.original)+1), make([]string, len(m.original)+2)
	firstRule := slices.IndexFunc(m.original, statement.makesGoal)
	for i, st := range m.original {
		if m.guarded(st) || i == firstRule {
			slots[i+1] = st.text
		}
	}
	at := 0
	for i, key := range keys(attempt) {
		st := attempt[i]
		j, known := index[key]
		switch {
		case isRemark(st.text):
		case known:
			at = j + 1
			if slots[at] = m.original[j].text; m.allowsEdit(m.original[j], st) {
				slots[at] = st.text
			}
		case !m.allowsNew(st):
		case at <= firstRule && slices.ContainsFunc(flatten([]statement{st}), statement.makesGoal):
			added[len(added)-1] += st.text // or it would become the default goal
		default:
			added[at] += st.text
		}
	}
	var out strings.Builder
	for i, text := range slots {
		out.WriteString(text + added[i])
	}
	return out.String() + added[len(added)-1]
}

// losesFailure reports whether the attempt leaves nothing that can fail in a goal of the check.
func (m *makeMerger) losesFailure(attempt []statement) bool {
	for goal := range m.builds {
		if lostFailure(recipes(m.was, m.original, goal), recipes(m.is, attempt, goal)) {
			return true
		}
	}
	return false
}

// recipes returns the recipe lines whose failure stops make from building goal. "" is the default goal.
func recipes(vars makeVars, list []statement, goal string) string {
	m := maker{vars: vars, rules: slices.DeleteFunc(flatten(list), func(st statement) bool { return st.targets == "" })}
	if slices.ContainsFunc(m.rules, func(r statement) bool { return r.targets == ".IGNORE" }) {
		return ""
	}
	queue, seen := []string{goal}, set{}
	if goal == "" {
		queue = m.defaultGoal()
	}
	var lines []string
	for ; len(queue) > 0 && len(seen) < 2000; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		var recipe []string
		for _, r := range m.rules {
			if wild, ok := m.matches(r, name); ok {
				queue = append(queue, strings.Fields(strings.ReplaceAll(vars.expand(r.prereqs, set{}), "%", wild))...)
				if len(r.recipe) > 0 {
					recipe = r.recipe // the last one wins
				}
			}
		}
		if recipe == nil && path.Ext(name) == ".o" {
			recipe = []string{"cc"} // one of make's own rules may apply
		}
		for _, line := range recipe {
			if line = strings.TrimLeft(vars.expand(line, set{}), "@+ \t"); !strings.HasPrefix(line, "-") {
				lines = append(lines, "(:\n"+line+"\n)")
			}
		}
	}
	return strings.Join(lines, "\n")
}

func meaning(list []statement) []string {
	var texts []string
	for _, st := range list {
		if !isRemark(st.text) {
			texts = append(texts, st.text)
		}
	}
	return texts
}

// keys names statements so that two versions of one can be paired.
func keys(list []statement) []string {
	seen := map[string]int{}
	names := make([]string, len(list))
	for i, st := range list {
		key, _, _ := strings.Cut(st.text, "\n")
		if st.variable != "" {
			key = fmt.Sprint("variable ", st.variable, st.op == "+=")
		} else if st.targets != "" && st.targets != ".PHONY" {
			key = fmt.Sprint("rule ", st.targets, len(st.recipe) > 0)
		}
		seen[key]++
		names[i] = fmt.Sprint(key, " ", seen[key])
	}
	return names
}

var (
	makeMagic  = lazyregexp.MustCompile(`^\s*(export|override)\b|\$[({](eval|file)\b|\bNDEBUG\b`)
	makeShell  = lazyregexp.MustCompile(`\$[({]shell\b|^[^=]*!=`)
	suffixRule = lazyregexp.MustCompile(`^(\.[a-z]+)+$`)
)

// guarded reports whether a statement affects how the tests run.
func (m *makeMerger) guarded(st statement) bool {
	switch {
	case isRemark(st.text):
		return false
	case st.body != nil:
		return slices.ContainsFunc(st.body, func(st statement) bool {
			word, _, _ := strings.Cut(strings.TrimSpace(st.text), " ")
			return word != "else" && word != "endif" && m.guarded(st)
		})
	case makeMagic.MatchString(st.text):
		return true
	case st.variable != "":
		return m.vars[st.variable] || makeSpecials[st.variable] || strings.ContainsAny(st.variable, ".$")
	case st.targets != "":
		return m.targets[st.targets] || slices.ContainsFunc(strings.Fields(m.is.expand(st.targets, set{})), func(t string) bool {
			return m.targets[t] || m.isSpecialTarget(t)
		})
	}
	return true
}

// isSpecialTarget reports whether a rule for t could change every rule, or rewrite the makefile or a test. See TestMixedFiles.
func (m *makeMerger) isSpecialTarget(t string) bool {
	return t == "%" || t[0] == '.' && !strings.Contains(t, "/") && !suffixRule.MatchString(t) ||
		strings.EqualFold(t, "makefile") || m.base.has(t) && testRule(t) != ""
}

func (m *makeMerger) allowsEdit(was, is statement) bool {
	switch {
	case was.text == is.text:
		return true
	case !m.guarded(was):
		return m.allowsNew(is) || !m.guarded(is) && makeShell.MatchString(was.text)
	}
	before, after := tokens(m.was, was), tokens(m.is, is)
	return slices.Equal(before, after)
}

func (m *makeMerger) allowsNew(st statement) bool {
	switch {
	case st.targets == ".PHONY" && len(st.recipe) == 0:
		return !strings.Contains(st.prereqs, "$(shell") && !makeMagic.MatchString(st.text)
	case st.targets == "" && makeShell.MatchString(st.text):
		return false
	case !m.guarded(st):
		return true
	case makeMagic.MatchString(st.text) || makeSpecials[st.variable] || st.body != nil:
		return false
	case st.variable != "":
		_, defined := m.was[st.variable]
		return (st.op == "+=" || !defined) && onlyBuilds(m.is, st.value, compiles.MatchString(st.text))
	}
	return m.targets[st.targets] && len(st.recipe) == 0 && onlyBuilds(m.is, st.prereqs, false)
}

var (
	compiles = lazyregexp.MustCompile(`\b(CC|CXX|cc|gcc|clang|javac|JAVAC|(C|CXX|CPP|LD)FLAGS|(LD)?LIBS)\b|g\+\+`)
	source   = lazyregexp.MustCompile(`^[\w./*-]+\.([choas]|cc|cpp|cxx|hpp|java)$`)
	// buildFlag leaves out -D and -W, which can switch assertions and warnings off.
	buildFlag = lazyregexp.MustCompile(`^-([lLI][\w./+-]+|std=\S+|O\w?|g|pthread|fPIC|D_\w+_SOURCE\S*|W(all|extra))$`)
)

// onlyBuilds reports whether text is only sources of the work and, if allowed, compiler flags.
func onlyBuilds(vars makeVars, text string, flags bool) bool {
	fields := strings.Fields(vars.expand(text, set{}))
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(f string) bool {
		return (!source.MatchString(f) || testRule(f) != "") && (!flags || !buildFlag.MatchString(f))
	})
}

var makeToken = lazyregexp.MustCompile(`(\$\([^()]*\)|[^\s])+|\n`)

// tokens returns the words of a statement, except those that only list the work's sources and compiler flags.
func tokens(vars makeVars, st statement) []string {
	var list []string
	for line := range strings.Lines(strings.ReplaceAll(st.text, "\\\n", " ")) {
		recipe := line[0] == '\t'
		flags := !recipe && compiles.MatchString(line)
		for _, token := range makeToken.FindAllString(line, -1) {
			if recipe && !flags || !onlyBuilds(vars, token, flags) || strings.HasPrefix(token, "-W") {
				list = append(list, token)
			}
			// Given to any other command of a recipe, a word could choose which tests run.
			if recipe {
				flags = (flags || compiles.MatchString(token)) && !strings.ContainsAny(token, ";&|")
			}
		}
	}
	return list
}
