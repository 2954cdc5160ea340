package harness

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	nodeTestLibrary = lazyregexp.MustCompile(`^(` + nodeTestLibraries + `|node)(/|$)`)
	registryVersion = lazyregexp.MustCompile(`^"[^:/]*\d[\dx*\w.-]*"$|^"(\*|latest)"$`)
)

func (h *Harness) mergePackage(p, before, after string) (string, bool) {
	old, _ := parseObject(before)
	now, ok := parseObject(after)
	if !ok {
		return "", false
	}
	original := now.String()
	for _, key := range npmKeys {
		if key != "workspaces" || !grows(captured(quoted, old.get(key)), captured(quoted, now.get(key))) {
			now.set(key, old.get(key))
		}
	}
	restore := func(key string, wanted func(name, was, is string) bool) {
		was, _ := parseObject(old.get(key))
		is, _ := parseObject(now.get(key))
		for _, m := range slices.Concat(was, is) {
			if a, b := was.get(m.key), is.get(m.key); a != b && wanted(m.key, a, b) {
				is.set(m.key, a)
				now.set(key, is.String())
			}
		}
	}
	oldScripts, _ := parseObject(old.get("scripts"))
	kept := func(name string) bool {
		return h.scripts[script{p, name}] || name == "test" && oldScripts.get(name) != "" && !h.work[p]
	}
	restore("scripts", func(name, was, is string) bool {
		var before, after string
		if _, reached := h.scripts[script{p, name}]; reached && json.Unmarshal([]byte(was), &before) == nil &&
			json.Unmarshal([]byte(is), &after) == nil && lostFailure(before, after) {
			return true
		}
		return kept(name) || kept(strings.TrimPrefix(name, "pre")) || kept(strings.TrimPrefix(name, "post")) || h.installs && installHooks[name]
	})
	for _, key := range npmLibraries {
		restore(key, func(name, _, is string) bool {
			return is != "" && nodeTestLibrary.MatchString(name) && !registryVersion.MatchString(is)
		})
	}
	if now.String() == original {
		return after, true
	}
	return now.String() + "\n", true
}
