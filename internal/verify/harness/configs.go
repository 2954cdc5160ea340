package harness

import (
	"path"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	setupSetting = lazyregexp.MustCompile(`(?i)(setup\w*|teardown|require|preset|environment|runner|reporters?|processor|sequencer|plugins|extends)` +
		`["']?\s*[:=(]\s*(\[[^\]]*\]|\S+)|(-p|--require)[ =]\S+`)
	pathToken = lazyregexp.MustCompile(`[\w./-]*\w`)
)

// followConfigs marks the setup files that the runners' settings name.
func (h *Harness) followConfigs() {
	for _, p := range h.paths {
		dir, name := path.Dir(p), path.Base(p)
		if !h.dirs[dir] && name != "conftest.py" {
			continue
		}
		var text string
		switch {
		case name == "package.json":
			manifest, _ := parseObject(h.base.text(p))
			for _, key := range npmKeys {
				text += manifest.get(key)
			}
		case name == "pyproject.toml", name == "setup.cfg":
			text = strings.Join(addopts.FindAllString(h.base.text(p), -1), "\n")
		case configRule(p) != "", h.configures(p), h.marks[p] == ruleConfig:
			text = h.base.text(p)
		}
		s := h.scanner(newUnit(p), dir)
		for _, setting := range setupSetting.FindAllString(strings.ReplaceAll(text, "<rootDir>", "."), -1) {
			for _, token := range pathToken.FindAllString(setting, -1)[1:] {
				if found := s.locate(dir, token); found != "" && !isManifest(found) {
					h.mark(found, ruleEarly)
				}
			}
		}
	}
}

var addopts = lazyregexp.MustCompile(`addopts.*`)

// configures reports whether p is named like the settings of a runner that the checks use.
func (h *Harness) configures(p string) bool {
	name, hidden := strings.CutPrefix(path.Base(p), ".")
	for tool := range h.tools {
		for alias := range strings.FieldsSeq(tool + " " + configAliases[tool]) {
			if rest, ok := strings.CutPrefix(name, alias); ok && !strings.EqualFold(name, "cargo.toml") &&
				(hidden && rest == "" || configForms.MatchString(rest)) {
				return true
			}
		}
	}
	return false
}
