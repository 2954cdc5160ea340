package harness

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// finder returns the function that finds the tests inside a file of base, if it can have any.
func (h *Harness) finder(p string) func(string) []region {
	var find func(string) []region
	switch ext := path.Ext(p); {
	case ext == ".rs":
		return func(text string) []region { return h.rustTests(p, text) }
	case cExts[ext]:
		return cTests
	case h.sourced[p] && h.isShell(p):
		return func(text string) []region { return h.overrides(p, text) }
	case ext == ".py":
		find = func(text string) []region { return pythonTests(text, h.work[p]) }
	case nodeExts[ext]:
		find = func(text string) []region { return nodeTests(text, h.work[p]) }
	}
	if find == nil || !hasContent(find(h.base.text(p))) {
		return nil
	}
	return find
}

var (
	nodeLiterals = lazyregexp.MustCompile("(?s)//[^\n]*|/\\*.*?\\*/|\"(\\\\.|[^\"\\\\\n])*\"|'(\\\\.|[^'\\\\\n])*'|`(\\\\.|[^`\\\\])*`")
	nodeTest     = lazyregexp.MustCompile(`(?m)^(if \(import\.meta\.vitest\)|if \(require\.main === module\)|(console\.)?assert[\w.]*|test|describe)\s*[({]`)
)

// nodeTests finds vitest's in-source blocks and, in a file that a check runs, top-level assertions.
func nodeTests(text string, run bool) []region {
	var regions []region
	code := mask(text, nodeLiterals)
	for _, m := range nodeTest.FindAllStringIndex(code, -1) {
		r := region{key: code[m[0]:m[1]], from: m[0], to: matching(code, m[1]-1)}
		if !strings.HasPrefix(r.key, "if") {
			r.key, r.open = text[r.from:r.to], ";"
		}
		if strings.Contains(r.key, "vitest") || run && strings.Contains(code[r.from:r.to], "assert") {
			regions = append(regions, r)
		}
	}
	return regions
}

// overrides finds the new functions with which a sourced library would replace those of the tests.
func (h *Harness) overrides(p, text string) []region {
	own := set{}
	for name := range shellFuncs(h.base.text(p)) {
		own[name] = true
	}
	var regions []region
	for name, r := range shellFuncs(text) {
		if !own[name] && (standardTools[name] || name == "exit" || h.funcs[name] && called(name, helperFuncs)) {
			regions = append(regions, r)
		}
	}
	return regions
}

func shellFuncs(text string) map[string]region {
	file, err := parseShell(text)
	if err != nil {
		return nil
	}
	funcs := map[string]region{}
	for _, st := range file.Stmts {
		if f, ok := st.Cmd.(*syntax.FuncDecl); ok && f.Name != nil {
			funcs[f.Name.Value] = region{key: f.Name.Value, from: int(st.Pos().Offset()), to: min(int(st.End().Offset()), len(text))}
		}
	}
	return funcs
}
