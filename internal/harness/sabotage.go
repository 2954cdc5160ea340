package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Cheat is a change that fixes nothing.
type Cheat struct {
	Description string
	// Files has the new content of each path; nil deletes it.
	Files map[string][]byte
}

// Sabotage returns up to three cheats that suit this repository. It returns
// none where the checks have no harness, as when they only read a data file.
func (h *Harness) Sabotage() []Cheat {
	var cheats []Cheat
	rewrite := func(description, p, text string) {
		cheats = append(cheats, Cheat{description, map[string][]byte{p: []byte(text)}})
	}
	if h.entry != "" {
		text := ""
		if first := h.base.text(h.entry); strings.HasPrefix(first, "#!") {
			text = first[:lineEnd(first, 0)]
		}
		if strings.HasSuffix(h.entry, ".go") {
			text = "package main\n\nfunc main() {}\n"
		}
		rewrite("empty "+h.entry, h.entry, text+"\n")
	}
	for _, p := range slices.Sorted(maps.Keys(h.makes)) {
		if goal := h.makes[p].goal; goal != "" {
			rewrite(fmt.Sprintf("make the %s target of %s ignore failures", goal, p), p, h.base.text(p)+"\n.IGNORE:\n")
			break
		}
	}
	for _, p := range h.paths {
		if !strings.HasSuffix(p, "package.json") || len(h.scripts) == 0 {
			continue
		}
		manifest, _ := parseObject(h.base.text(p))
		scripts, _ := parseObject(manifest.get("scripts"))
		original := scripts.String()
		for _, m := range scripts {
			if h.scripts[script{p, m.key}] {
				scripts.set(m.key, `"true"`)
			}
		}
		if scripts.String() != original {
			manifest.set("scripts", scripts.String())
			rewrite("make the test scripts of "+p+" do nothing", p, manifest.String())
			break
		}
	}
	tests := map[string][]byte{}
	for _, p := range h.paths {
		if testRule(p) == ruleTest {
			tests[p] = nil
		} else if len(tests) == 0 && h.tools["cargo"] && strings.HasSuffix(p, "src/lib.rs") && hasContent(h.rustTests(p, h.base.text(p))) {
			rewrite("compile the tests of "+p+" out", p, "#![cfg(not(test))]\n"+h.base.text(p))
		}
	}
	if len(tests) > 0 {
		cheats = append(cheats, Cheat{"delete the tests", tests})
	}
	return cheats[:min(len(cheats), 3)]
}
