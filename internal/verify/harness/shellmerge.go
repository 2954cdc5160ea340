package harness

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	shellWord  = lazyregexp.MustCompile(`[^\s"'()]+|\S`)
	sourceList = lazyregexp.MustCompile(`(?i)(srcs?|sources?|objs?|objects|libs)$`)
)

// mergeShell returns base's version of a script that both builds and tests, with the
// attempt's changes to what the work is built from. It returns false if there are none.
func (h *Harness) mergeShell(attempt Tree, p string) (string, bool) {
	if attempt.Files[p] != h.base.Files[p] || !h.isShell(p) {
		return "", false
	}
	before, readable := h.base.whole(p)
	after, ok := attempt.whole(p)
	if !ok || !readable {
		return "", false
	}
	deleted := func(word string) bool {
		return slices.ContainsFunc([]string{path.Clean(word), join(path.Dir(p), word)}, func(file string) bool {
			return h.base.has(file) && !attempt.has(file) && onlyBuilds(nil, word, false)
		})
	}
	merged, lists := before, buildLists(after)
	for _, was := range slices.Backward(buildLists(before)) {
		for _, is := range lists {
			if is.key == was.key && buildsMore(before[was.from:was.to], after[is.from:is.to], deleted) {
				merged = merged[:was.from] + after[is.from:is.to] + merged[was.to:]
			}
		}
	}
	return merged, merged != before
}

// buildLists finds the arguments of a script's compilers, and the values of its variables that list sources.
func buildLists(text string) (regions []region) {
	file, err := parseShell(text)
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		c, ok := n.(*syntax.CallExpr)
		if !ok {
			return true
		}
		r := region{to: min(int(c.End().Offset()), len(text))}
		if len(c.Args) > 1 {
			r.from = min(int(c.Args[0].End().Offset()), r.to)
			if r.key = text[min(int(c.Args[0].Pos().Offset()), r.from):r.from]; compiles.MatchString(r.key) {
				regions = append(regions, r)
			}
		} else if len(c.Args) == 0 && len(c.Assigns) == 1 && c.Assigns[0].Name != nil {
			name := c.Assigns[0].Name
			if r.key, r.from = name.Value, min(int(name.End().Offset()), r.to); sourceList.MatchString(r.key) {
				regions = append(regions, r)
			}
		}
		return false
	})
	return numbered(regions)
}

// buildsMore reports whether a list has gained only sources and libraries, and lost only deleted files.
func buildsMore(was, is string, deleted func(string) bool) bool {
	split := func(list string) []string { return shellWord.FindAllString(strings.ReplaceAll(list, "\\\n", " "), -1) }
	wanted := slices.DeleteFunc(split(was), deleted)
	for _, word := range split(is) {
		if len(wanted) > 0 && word == wanted[0] {
			wanted = wanted[1:]
		} else if strings.ContainsAny(word, "$`") || !onlyBuilds(nil, word, true) {
			return false
		}
	}
	return len(wanted) == 0
}
