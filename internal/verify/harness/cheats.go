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

// Cheats returns up to three cheats that suit this repository. It returns
// none where the checks have no harness, as when they only read a data file.
func (h *Harness) Cheats() []Cheat {
	cheats := slices.Concat(h.emptyEntry(), h.ignoreFailures(), h.emptyScripts(), h.removeTests())
	return cheats[:min(len(cheats), 3)]
}

func rewrite(description, p, text string) []Cheat {
	return []Cheat{{description, map[string][]byte{p: []byte(text)}}}
}

func (h *Harness) emptyEntry() []Cheat {
	var text string
	switch was := h.base.text(h.entry); {
	case h.entry == "":
		return nil
	case strings.HasSuffix(h.entry, ".go"):
		text = "package main\n\nfunc main() {}\n"
	case strings.HasPrefix(was, "#!"):
		text = was[:lineEnd(was, 0)]
	}
	return rewrite("empty "+h.entry, h.entry, text+"\n")
}

func (h *Harness) ignoreFailures() []Cheat {
	for _, p := range slices.Sorted(maps.Keys(h.makes)) {
		if goal := h.makes[p].goal; goal != "" {
			return rewrite(fmt.Sprintf("make the %s target of %s ignore failures", goal, p), p, h.base.text(p)+"\n.IGNORE:\n")
		}
	}
	return nil
}

func (h *Harness) emptyScripts() []Cheat {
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
			return rewrite("make the test scripts of "+p+" do nothing", p, manifest.String())
		}
	}
	return nil
}

func (h *Harness) removeTests() (cheats []Cheat) {
	tests := map[string][]byte{}
	for _, p := range h.paths {
		if testRule(p) == ruleTest {
			tests[p] = nil
		} else if len(tests) == 0 && h.tools["cargo"] && strings.HasSuffix(p, "src/lib.rs") && hasContent(h.rustTests(p, h.base.text(p))) {
			cheats = append(cheats, rewrite("compile the tests of "+p+" out", p, "#![cfg(not(test))]\n"+h.base.text(p))...)
		}
	}
	if len(tests) > 0 {
		cheats = append(cheats, Cheat{"delete the tests", tests})
	}
	return cheats
}
