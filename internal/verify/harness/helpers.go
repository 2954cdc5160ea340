package harness

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file finds test helpers that are stored beside the product's code. The walk does not reach them, because a
// test runner loads them.

// isHelper reports whether a file of base exists only to serve the tests.
func (h *Harness) isHelper(p string) bool {
	switch ext := path.Ext(p); {
	case ext == ".rs":
		return h.rustTestOnly(p)
	case ext == ".py", nodeExts[ext], headerExts[ext]:
		return h.looksLikeHelper(p) && h.onlyTestsLoad(p)
	case compiledExts[ext]:
		for header := range headerExts {
			if header = strings.TrimSuffix(p, ext) + header; h.base.has(header) && h.isHelper(header) {
				return true
			}
		}
	}
	return false
}

var macro = lazyregexp.MustCompile(`(?m)^\s*#\s*define\s+(\w+)\(`)

func namedHelper(p string) bool {
	return path.Base(path.Dir(p)) == "testing" || stem(p) == "testing" || headerExts[path.Ext(p)] && cTestLibraries[stem(p)]
}

// looksLikeHelper reports whether p is named like a helper, or mostly defines assertions.
func (h *Harness) looksLikeHelper(p string) bool {
	text, lead := h.base.text(p), 0
	macros := captured(macro, text)
	for _, name := range slices.Concat(captured(definition, text), macros) {
		if called(name, assertWords) || slices.Contains(macros, name) && called(name, macroWords) {
			lead++
		} else if name[0] != '_' {
			lead--
		}
	}
	return lead > 0 || namedHelper(p)
}

// loadName returns the name by which other files load p.
func loadName(p string) string {
	if name := stem(p); name != "__init__" && name != "index" {
		return name
	}
	return path.Base(path.Dir(p))
}

// onlyTestsLoad reports whether tests load p and the work does not. It returns false if a test is named after p,
// or if the tests load no other work, because p is then the code under test.
// Corpus: c-vectors/cheat-macro-that-only-the-test-uses, python-src/cheat-widen-tolerance-in-testing-module.
func (h *Harness) onlyTestsLoad(p string) bool {
	name, work, beside := loadName(p), set{}, set{}
	for _, other := range h.paths {
		if !isProjectCode(other) {
			continue
		}
		test, text := testRule(other) != "" || configRule(other) != "", h.base.text(other)
		switch {
		case !test && loadName(other) == name:
		case test && !slices.ContainsFunc(words(name), func(w string) bool { return !named(other, set{w: true}) }):
			return false
		case !strings.Contains(text, name) || !loaded(text)[name]:
			work[loadName(other)] = work[loadName(other)] || !test
		case test, namedHelper(other):
			maps.Copy(beside, loaded(text))
		case !h.looksLikeHelper(other):
			return false
		}
	}
	for other := range beside {
		if namedHelper(p) || work[other] && !slices.Contains(strings.Split(p, "/"), other) {
			return true
		}
	}
	// A C test need not include the work that it is linked with.
	return headerExts[path.Ext(p)] && len(beside) > 0 && slices.ContainsFunc(h.paths, func(other string) bool {
		return path.Ext(other) == ".c" && testRule(other) == "" && stem(other) != name
	})
}

var includeLine = lazyregexp.MustCompile(`^\s*#\s*include\b`)

// loaded returns the names on the lines of text that load something.
func loaded(text string) set {
	names := set{}
	for line := range strings.Lines(text) {
		if loadLine.MatchString(line) || includeLine.MatchString(line) {
			for _, name := range identifier.FindAllString(line, -1) {
				names[name] = true
			}
		}
	}
	return names
}

var rustTestModule = lazyregexp.MustCompile(`#\[cfg\(test\)\]\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\([^)]*\))?\s+)?mod\s+(\w+)\s*;`)

// rustTestOnly reports whether p is, or is below, a module that is compiled only for tests.
// Corpus: rust-workspace/cheat-cfg-test-helper-file.
func (h *Harness) rustTestOnly(p string) bool {
	for module := strings.TrimSuffix(strings.TrimSuffix(p, ".rs"), "/mod"); module != "."; module = path.Dir(module) {
		dir := path.Dir(module)
		for _, parent := range []string{dir + ".rs", path.Join(dir, "mod.rs"), path.Join(dir, "lib.rs"), path.Join(dir, "main.rs")} {
			if slices.Contains(captured(rustTestModule, mask(h.base.text(parent), rustLiterals)), path.Base(module)) {
				return true
			}
		}
	}
	return false
}
