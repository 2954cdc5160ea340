package harness

import (
	"path"
	"slices"
)

// findMoves pairs each deleted file that contains tests with a new file that contains them all. The tests are then
// restored in the new file, and the old one stays deleted.
func (h *Harness) findMoves(attempt Tree, changed []string) {
	h.moved = nil
	moved, taken := map[string]string{}, set{}
	added := slices.DeleteFunc(slices.Clone(changed), func(p string) bool { return h.base.has(p) || !isCode(p) })
	for _, old := range changed {
		if attempt.has(old) || len(added) == 0 || h.isShell(old) || h.rule(attempt, old) != "" {
			continue
		}
		find := h.finder(old)
		if find == nil {
			continue
		}
		tests := testKeys(find(h.base.text(old)))
		for _, p := range added {
			if len(tests) == 0 || taken[p] || path.Ext(p) != path.Ext(old) || h.rule(attempt, p) != "" {
				continue
			}
			text, whole := attempt.whole(p) // one that is too long cannot be merged
			has := testKeys(find(text))
			if whole && !slices.ContainsFunc(tests, func(key string) bool { return !slices.Contains(has, key) }) {
				moved[old], taken[p] = p, true
				break
			}
		}
	}
	h.moved = moved
}

func testKeys(regions []region) []string {
	var keys []string
	for _, r := range regions {
		if r.from < r.to {
			keys = append(keys, r.key)
		}
	}
	return keys
}

func (h *Harness) origin(p string) string {
	for old, now := range h.moved {
		if now == p {
			return old
		}
	}
	return p
}

// formerModule returns base's name for a Rust module that the file p declares.
func (h *Harness) formerModule(p, module string) string {
	at := path.Join(rustDir(p), module)
	for _, file := range []string{at + ".rs", at + "/mod.rs"} {
		switch old := h.origin(file); {
		case old == file:
		case stem(old) == "mod":
			return path.Base(path.Dir(old))
		default:
			return stem(old)
		}
	}
	return module
}
