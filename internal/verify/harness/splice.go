package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// region is a part of a file that can be paired, by key, with its other
// version. An empty one marks the place where such a part would go.
type region struct {
	key      string
	from, to int
	// open and shut go around the text if the other version has no place for it.
	open, shut string
	// loose says that the part must exist, but may change.
	loose bool
}

// splice returns into with its regions replaced by those of from. Regions that
// from lacks are dropped, and those that into lacks are added at the end.
func splice(into, from string, find func(string) []region) string {
	source := numbered(find(from))
	byKey := map[string]region{}
	for _, r := range source {
		byKey[r.key] = r
	}
	var out strings.Builder
	at := 0
	for _, r := range numbered(find(into)) {
		if r.from < at {
			continue
		}
		if old := byKey[r.key]; !r.loose {
			out.WriteString(into[at:r.from] + from[old.from:old.to])
			at = r.to
		}
		delete(byKey, r.key)
	}
	out.WriteString(into[at:])
	for _, r := range source {
		if _, missing := byKey[r.key]; missing && r.from < r.to {
			out.WriteString("\n" + r.open + from[r.from:r.to] + r.shut + "\n")
		}
	}
	return out.String()
}

func numbered(regions []region) []region {
	slices.SortStableFunc(regions, func(a, b region) int { return cmp.Compare(a.from, b.from) })
	seen := map[string]int{}
	for i, r := range regions {
		seen[r.key]++
		regions[i].key = fmt.Sprint(r.key, " ", seen[r.key])
	}
	return regions
}

func hasContent(regions []region) bool {
	return slices.ContainsFunc(regions, func(r region) bool { return r.from < r.to })
}

// mask blanks the comments and fills the strings that pattern matches, keeping
// every offset, so that what is left can be searched as code.
func mask(text string, pattern *lazyregexp.Regexp) string {
	return pattern.ReplaceAllStringFunc(text, func(m string) string {
		if m[0] == '/' || m[0] == '#' {
			return strings.Repeat(" ", len(m))
		}
		return strings.Repeat(`"`, len(m))
	})
}

// matching returns the offset after the bracket that closes the first one at or after from.
func matching(code string, from int) int {
	depth := 0
	for i := from; i < len(code); i++ {
		switch code[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth <= 0 {
				return i + 1
			}
		}
	}
	return len(code)
}

func lineStart(text string, i int) int { return strings.LastIndexByte(text[:i], '\n') + 1 }

func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}
