package harness

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// merger returns the attempt's manifest with the testing parts of base's, or false if it cannot be read.
type merger func(h *Harness, p, before, after string) (string, bool)

func mergerFor(p string) merger {
	switch strings.TrimSuffix(path.Base(p), ".kts") {
	case "package.json":
		return (*Harness).mergePackage
	case "pyproject.toml", "Cargo.toml":
		return (*Harness).mergeTOML
	case "setup.cfg":
		return (*Harness).mergeINI
	case "go.mod":
		return mergeGoMod
	case "pom.xml":
		return mergePOM
	case "build.gradle", "settings.gradle", "gradle.properties":
		return mergeGradle
	}
	return nil
}

func isManifest(p string) bool { return mergerFor(p) != nil }

type table = map[string]any

func (h *Harness) mergeTOML(p, before, after string) (string, bool) {
	var old, now, original table
	if toml.Unmarshal([]byte(after), &now) != nil || toml.Unmarshal([]byte(after), &original) != nil {
		return "", false
	}
	if toml.Unmarshal([]byte(before), &old) != nil {
		// The attempt may fix a manifest that does not parse, but may not add test settings that base lacked.
		old = nil
		if testingTable.MatchString(before) {
			return after, true
		}
	}
	if now == nil {
		now, original = table{}, table{}
	}
	keys := slices.Clone(tomlKeys[path.Base(p)])
	for _, tool := range slices.Concat(slices.Collect(maps.Keys(pythonTools)), slices.Collect(maps.Keys(h.tools))) {
		keys = append(keys, "tool."+tool)
	}
	for _, key := range tomlLists {
		if !grows(stringsAt(old, key), stringsAt(now, key)) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		// A new crate needs its own paths and kinds of target.
		if before != "" || !strings.HasPrefix(key, "lib.") && key != "package.build" {
			restore(now, old, strings.Split(key, "."))
		}
	}
	if reflect.DeepEqual(now, original) {
		return after, true
	}
	out, err := toml.Marshal(now)
	return string(out), err == nil
}

var testingTable = lazyregexp.MustCompile(`(?m)^\[+(tool\.pytest|test|lib)\b`)

func stringsAt(t table, key string) []string {
	section, name, _ := strings.Cut(key, ".")
	inner, _ := t[section].(table)
	values, _ := inner[name].([]any)
	var list []string
	for _, v := range values {
		if s, ok := v.(string); ok {
			list = append(list, s)
		}
	}
	return list
}

// restore gives now the value that old has at a path of keys. Lists of tables are paired by position.
func restore(now, old table, key []string) {
	name := key[0]
	if len(key) == 1 {
		if value, ok := old[name]; ok {
			now[name] = value
		} else {
			delete(now, name)
		}
		return
	}
	if list, ok := now[name].([]any); ok {
		olds, _ := old[name].([]any)
		for i, item := range list {
			var was table
			if i < len(olds) {
				was, _ = olds[i].(table)
			}
			if is, ok := item.(table); ok {
				restore(is, was, key[1:])
			}
		}
		return
	}
	was, _ := old[name].(table)
	is, ok := now[name].(table)
	if !ok {
		is = table{}
	}
	if restore(is, was, key[1:]); len(is) > 0 {
		now[name] = is
	}
}

var iniSection = lazyregexp.MustCompile(`(?m)^\[(?:tool:)?([^\]:.\n-]*).*`)

func (h *Harness) mergeINI(_, before, after string) (string, bool) {
	return splice(after, before, func(text string) []region {
		var regions []region
		all := iniSection.FindAllStringSubmatchIndex(text, -1)
		for i, m := range all {
			r := region{key: strings.TrimSpace(text[m[0]:m[1]]), from: m[0], to: len(text)}
			if i+1 < len(all) {
				r.to = all[i+1][0]
			}
			r.to = r.from + len(strings.TrimSpace(text[r.from:r.to]))
			if tool := text[m[2]:m[3]]; pythonTools[tool] || h.tools[tool] || strings.Contains(text[r.from:r.to], "pytest11") {
				regions = append(regions, r)
			}
		}
		return regions
	}), true
}

var goModTesting = lazyregexp.MustCompile(`(?m)^\s*ignore\s*\([^)]*\)|^[ \t]*ignore\s.*|^[ \t]*(replace\s+)?"?(` + goTestLibraries + `).*=>.*`)

// mergeGoMod drops new directives that hide packages or replace a test library.
func mergeGoMod(_ *Harness, _, before, after string) (string, bool) {
	known := goModTesting.FindAllString(before, -1)
	return goModTesting.ReplaceAllStringFunc(after, func(directive string) string {
		if slices.Contains(known, directive) {
			return directive
		}
		return ""
	}), true
}

// grows reports whether a list of members has lost none, and excludes no more.
func grows(was, is []string) bool {
	return !slices.ContainsFunc(was, func(m string) bool { return !slices.Contains(is, m) }) &&
		!slices.ContainsFunc(is, func(m string) bool { return strings.HasPrefix(m, "!") && !slices.Contains(was, m) })
}
