package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Kind is what a file's name says that it holds.
type Kind int

// The kinds of file. Any name that is not known counts as Source, so that a language needs no entry.
const (
	Source Kind = iota
	Prose
	Data     // data, settings or build rules
	Manifest // a list of dependencies, or its lock file
)

var (
	dataExts = setOf(`.json .jsonc .json5 .jsonl .ndjson .yaml .yml .toml .ini .cfg .conf .config .txt .csv .tsv .xml .properties .env .list
		.lst .dat .cmake .mk .mak .am .ac .gradle .kts .bazel .bzl .ninja .build .opts .flags .args .rsp .supp .ignore .baseline .csproj .props`)
	proseNames   = lazyregexp.MustCompile(`(?i)^(readme|changelog|changes|history|news|notes?|todo|licen[cs]e|authors|contributors)(\.txt)?$`)
	lockNames    = lazyregexp.MustCompile(`\.lockb?$|[.-]lock\.|^go\.(work\.)?sum$|^(requirements|constraints).*\.(txt|in)$|^(Gemfile|Pipfile|npm-shrinkwrap\.json)$`)
	toolSettings = lazyregexp.MustCompile(`\.(config|conf)\.\w+$|^(setup\.py|build\.rs|tasks\.py|dodo\.py|(gulp|Grunt)file\.js)$`)
	settingWords = setOf(`lint ignore ignored ignores whitelist waiver waivers exempt exemptions exceptions suppress suppressions known schema
		rules policy tolerance flags makefile cmake justfile taskfile rakefile`)
	vendorDirs  = setOf("vendor vendored _vendor third_party third-party thirdparty 3rdparty node_modules external extern deps")
	isGenerated = lazyregexp.MustCompile(`(?i)generated.{0,100}do not (edit|modify)|do not (edit|modify).{0,100}generated|@generated|auto-?generated`)
)

// KindOf returns the kind of a file in t.
func KindOf(t Tree, p string) Kind {
	switch name, ext := path.Base(p), path.Ext(p); {
	case isManifest(p), lockNames.MatchString(name), t.Files[p] == Submodule:
		return Manifest
	case proseExts[ext] && ext != ".html", proseNames.MatchString(name):
		return Prose
	case dataExts[ext], name[0] == '.', toolSettings.MatchString(name), ext == "" && !strings.HasPrefix(t.text(p), "#!"):
		return Data
	default:
		return Source
	}
}

func isVendored(p string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(p), "/"), func(dir string) bool { return vendorDirs[dir] })
}

// header returns the start of a file, where a generator leaves its mark.
func header(text string) string { return text[:min(len(text), 500)] }

// NamedLikeSettings reports whether a file's name says that it steers a tool, as opposed to holding data.
func NamedLikeSettings(p string) bool {
	name := path.Base(p)
	return name[0] == '.' || isCode(p) || path.Ext(p) == ".mk" || path.Ext(p) == ".cmake" || strings.HasPrefix(name, "CMake") ||
		named(p, settingWords) || named(p, skipWords) || named(p, limitWords) || named(p, wantWords) || configRule(p) != ""
}

// IsCheck reports whether a file of base is a test, a part of the harness, or a script that a check's command starts.
func (h *Harness) IsCheck(p string) bool {
	return h.direct[p] || h.isChecker(p) || h.rule(h.base, p) != ""
}

// isChecker reports whether a check reaches a script that the guard takes for work, but that is named like a checker.
func (h *Harness) isChecker(p string) bool {
	return h.work[p] && isScript(p) && (named(path.Dir(p), checkerWords) || named(p, checkerWords) && (h.direct[p] || toolsFolder(p) != ""))
}

// IsSource reports whether a file of base is the project's own source, and no part of a check.
func (h *Harness) IsSource(p string) bool {
	return h.base.has(p) && KindOf(h.base, p) == Source && !isVendored(p) && !h.IsCheck(p)
}
