package harness

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	pythonLiterals = lazyregexp.MustCompile(`(?s)#[^\n]*|"""(\\.|[^\\])*?"""|'''(\\.|[^\\])*?'''|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'`)
	pythonDef      = lazyregexp.MustCompile(`^(?:async\s+)?(?:def|class)\s+(\w+)`)
	pythonTest     = lazyregexp.MustCompile(`^(async )?def _?(self_?|run_)?tests?(\b|_)|^class (Test[A-Z_(:]|\w+\(.*TestCase)`)
	pythonHook     = lazyregexp.MustCompile(`^(def )?(load_tests|setUpModule|__test__|pytestmark)\b`)
	pythonTesting  = lazyregexp.MustCompile(`\b(assert|doctest|unittest|pytest|_?(self_?|run_)?tests?(_\w+)?\()`)
	pythonDoc      = lazyregexp.MustCompile(`^[rRuU]?"+$`)
)

// line is a logical line of Python.
type line struct {
	from, to, indent int
	code             string
}

func pythonLines(text string) []line {
	var lines []line
	code := mask(text, pythonLiterals)
	for from, i := 0, 0; from < len(code); from = i {
		for i < len(code) && (code[i] != '\n' || i > 0 && code[i-1] == '\\') {
			if strings.IndexByte("([{", code[i]) >= 0 {
				i = matching(code, i)
			} else {
				i++
			}
		}
		i = min(i+1, len(code))
		if l := code[from:i]; strings.TrimSpace(l) != "" {
			lines = append(lines, line{from, i, len(l) - len(strings.TrimLeft(l, " \t")), strings.TrimSpace(l)})
		}
	}
	return lines
}

// pythonTests finds doctests and tests. Bare assertions count in a file that a check names.
func pythonTests(text string, run bool) []region {
	lines := pythonLines(text)
	doc := func(name string, l line) region {
		r := region{key: "doc " + name, from: l.from, to: l.from}
		if pythonDoc.MatchString(l.code) && strings.Contains(text[l.from:l.to], ">>>") {
			r.to = l.to
		}
		if l.indent > 0 {
			r.open = "def doctest_of_" + strings.ReplaceAll(name, ".", "_") + "():\n"
		}
		return r
	}
	var regions []region
	if len(lines) > 0 {
		regions = append(regions, doc("", lines[0]))
	}
	outer := ""
	for i := 0; i < len(lines); i++ {
		l, name := lines[i], strings.Join(captured(pythonDef, lines[i].code), "")
		if l.indent == 0 {
			outer = ""
			start, end := i, i+1
			for start > 0 && lines[start-1].indent == 0 && lines[start-1].code[0] == '@' {
				start--
			}
			for end < len(lines) && lines[end].indent > 0 {
				end++
			}
			if key := pythonTestKey(text, lines[i:end], run); key != "" {
				regions = append(regions, region{key: key, from: lines[start].from, to: lines[end-1].to})
				i = end - 1
				continue
			}
		}
		if name != "" && i+1 < len(lines) && lines[i+1].indent > l.indent {
			regions = append(regions, doc(outer+name, lines[i+1]))
			if l.indent == 0 {
				outer = name + "."
			}
		}
	}
	return regions
}

// pythonTestKey names a top-level statement if it tests.
func pythonTestKey(text string, block []line, run bool) string {
	head := block[0].code
	tests := slices.ContainsFunc(block, func(l line) bool { return pythonTesting.MatchString(l.code) })
	asserts := slices.ContainsFunc(block, func(l line) bool { return strings.Contains(l.code, "assert") })
	switch {
	case pythonTest.MatchString(head) && (strings.Contains(head, "TestCase") || asserts && (run || strings.Contains(head, "()"))):
		return strings.Join(captured(pythonDef, head), "")
	case pythonHook.MatchString(head):
		return pythonHook.FindString(head)
	case strings.HasPrefix(head, "if __name__") && tests:
		return "main"
	case run && (strings.HasPrefix(head, "assert") || strings.HasPrefix(head, "for ") && asserts && len(block) == 2):
		return text[block[0].from:block[0].to]
	}
	return ""
}
