package spec

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs are patterns of paths from the repository's root. One that matches a
// folder matches all that is in it.
type Globs []string

// Match reports whether any pattern matches file.
func (g Globs) Match(file string) bool {
	for ; len(g) > 0 && file != "." && file != "/"; file = path.Dir(file) {
		if slices.ContainsFunc(g, func(pattern string) bool { return pattern == file || doublestar.MatchUnvalidated(pattern, file) }) {
			return true
		}
	}
	return false
}

func (d *decoder) glob(n *node) string {
	return parsed(d, n, "a path or a pattern from the repository's root, such as api/** or '**/*.sql', with no ! in front", func(s string) (string, bool) {
		s = path.Clean(strings.TrimPrefix(s, "/"))
		if s == "." {
			s = "**"
		}
		return s, doublestar.ValidatePattern(s) && !strings.HasPrefix(s, "!") && !strings.HasPrefix(s, "..") && !strings.Contains(s, `\`)
	})
}

// Exactly returns the patterns that match some paths and no others.
func Exactly(paths []string) (g Globs) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	for _, p := range paths {
		g = append(g, escape.Replace(p))
	}
	return g
}
