package harness

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	cDirective = lazyregexp.MustCompile(`(?m)^[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif|define)\b(.*)\n?`)
	cTestMacro = lazyregexp.MustCompile(`^\s*(defined\b\s*\(?\s*)?_*(\w+_)?(SELF|UNIT)?TEST(S|ING|_MAIN)?_*\b`)
)

// cTests finds the blocks that are compiled only to test, and the lines that switch assertions off.
func cTests(text string) []region {
	var regions []region
	var open region
	depth := 0
	for _, m := range cDirective.FindAllStringSubmatchIndex(text, -1) {
		directive, rest := text[m[2]:m[3]], strings.TrimSpace(text[m[4]:m[5]])
		switch {
		case depth == 0 && directive == "define" && strings.HasPrefix(rest+" ", "NDEBUG "):
			regions = append(regions, region{key: "NDEBUG", from: m[0], to: m[1]})
		case depth == 0 && (directive == "if" || directive == "ifdef") && cTestMacro.MatchString(rest):
			open, depth = region{key: rest, from: m[0]}, 1
		case depth == 0, directive == "define":
		case strings.HasPrefix(directive, "if"):
			depth++
		case directive == "endif" && depth == 1:
			open.to, depth = m[1], 0
			regions = append(regions, open)
		case directive == "endif":
			depth--
		case depth == 1: // the #else branch is product code
			depth = 0
		}
	}
	return regions
}
