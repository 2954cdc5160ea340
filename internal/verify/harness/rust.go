package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	rustLiterals = lazyregexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|\br##".*?"##|\br#".*?"#|\br"[^"]*"|"(\\.|[^"\\])*"|'(\\.[^'\n]*|[^'\\])'`)
	rustTestAttr = lazyregexp.MustCompile(`#!?\[\s*((\w+::)*(test|rstest|bench)\b|cfg(_attr)?\(.*\b(doc)?test\b)|#!\[\s*(cfg\(|doc\(test)`)
	rustItem     = lazyregexp.MustCompile(`\b(fn|mod|struct|enum|trait|type|static|macro_rules!)\s+(\w+)|\b(impl|use)\b[^{;]*|\bconst\s+\w+\s*:`)
	rustTestItem = lazyregexp.MustCompile(`^(mod tests?|macro_rules! (debug_)?(assert\w*|panic))$`)
	rustFence    = lazyregexp.MustCompile("(?m)^[ \t]*//[/!].*```.*\n")
)

// rustTests finds test items, doc tests, and the mod lines that lead to tests in other files.
func (h *Harness) rustTests(p, text string) []region {
	code := mask(text, rustLiterals)
	var regions []region
	var scan func(scope string, from, to, depth int)
	scan = func(scope string, from, to, depth int) {
		for from < to {
			start := to - len(strings.TrimLeft(code[from:to], " \t\r\n"))
			if start == to {
				return
			}
			head, body, end := rustExtent(code[:to], start)
			name := strings.Join(strings.Fields(rustItem.FindString(code[head:body])), " ")
			attrs := code[start:head]
			switch module, isModule := strings.CutPrefix(name, "mod "); {
			case rustTestAttr.MatchString(attrs) || rustTestItem.MatchString(name):
				regions = append(regions, region{key: scope + name, from: start, to: end})
			case isModule && body == end && h.rustModuleTests(p, h.formerModule(p, module)):
				regions = append(regions, region{key: scope + "mod " + h.formerModule(p, module), from: start, to: end, loose: attrs == ""})
			default:
				regions = append(regions, rustDocs(text, scope+name, from, start)...)
				if body < end && depth < maxDepth && (isModule || strings.HasPrefix(name, "impl") || strings.HasPrefix(name, "trait")) {
					scan(scope+name+"/", body+1, end-1, depth+1)
				}
			}
			from = end
		}
	}
	scan("", 0, len(code), 0)
	return regions
}

// rustExtent returns the offsets at which the item at start ends its attributes, opens its body and ends.
func rustExtent(code string, start int) (head, body, end int) {
	head = start
	for head < len(code) && code[head] == '#' {
		inner := strings.HasPrefix(code[head:], "#!")
		if head = matching(code, head); inner {
			return head, head, head
		}
		head = len(code) - len(strings.TrimLeft(code[head:], " \t\r\n"))
	}
	for i := head; i < len(code); i++ {
		switch code[i] {
		case ';':
			return head, i + 1, i + 1
		case '(', '[':
			i = matching(code, i) - 1
		case '{':
			if end = matching(code, i); strings.HasPrefix(code[end:], ";") {
				return head, end + 1, end + 1
			}
			return head, i, end
		}
	}
	return head, len(code), len(code)
}

// rustDocs finds the examples in the comments before an item, or the place for them.
func rustDocs(text, item string, from, to int) []region {
	place := max(from, lineStart(text, to))
	outer := region{key: "doc " + item, from: place, to: place, shut: "const _: () = ();"}
	inner := region{key: "doc", from: from, to: from, open: "const _: () = {\n", shut: "};"}
	for _, m := range rustFence.FindAllStringIndex(text[from:to], -1) {
		r := &outer
		if strings.Contains(text[from+m[0]:from+m[1]], "//!") {
			r = &inner
		}
		if r.from == r.to {
			r.from = from + m[0]
		}
		r.to = from + m[1]
	}
	if from > 0 {
		return []region{outer}
	}
	return []region{inner, outer}
}

// rustDir returns the folder of the modules that the file p declares.
func rustDir(p string) string {
	if name := stem(p); name != "lib" && name != "main" && name != "mod" {
		return path.Join(path.Dir(p), name)
	}
	return path.Dir(p)
}

// rustModuleTests reports whether base has tests in a module that the file p declares.
func (h *Harness) rustModuleTests(p, module string) bool {
	at := path.Join(rustDir(p), module)
	return slices.ContainsFunc(append([]string{at + ".rs"}, h.under(at+"/")...), func(file string) bool {
		return rustTestAttr.MatchString(h.base.text(file))
	})
}
