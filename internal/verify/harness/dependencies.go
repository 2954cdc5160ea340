package harness

import (
	"path"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file tells a change of dependencies, which is ordinary work, from the other changes to a manifest.

var (
	version       = lazyregexp.MustCompile(`\bv?\d+(\.\d+)+\b|v\d+\b`)
	aboutVersions = lazyregexp.MustCompile(`(?i)version|\bdep(s|endenc\w+)?\b|require|vendor|third.party|replace|\bpins?\b|\block\b`)
	dependencyKey = lazyregexp.MustCompile(`(?i)dependenc|^(requires.*|version|overrides|resolutions|engines|packageManager|edition)$`)
	// localPath matches a dependency that is replaced by files of the repository, which may be a stub.
	localPath = lazyregexp.MustCompile(`"(file|link):|\bpath\s*=|=>\s*\.|-e\s+\.`)
)

// bumpsVersion reports whether the only change to p is to versions, in a file or on lines that are about them.
func (s *sorter) bumpsVersion(p string) bool {
	before, after := strings.Split(s.base.text(p), "\n"), strings.Split(s.attempt.text(p), "\n")
	if len(before) != len(after) || s.kind(p) == Source {
		return false
	}
	bumped := false
	for i, was := range before {
		if was == after[i] {
			continue
		}
		if version.ReplaceAllString(was, "") != version.ReplaceAllString(after[i], "") || !aboutVersions.MatchString(p+" "+was) {
			return false
		}
		bumped = true
	}
	return bumped
}

func (s *sorter) changesDependency(p string) bool { return s.kind(p) == Manifest || s.bumpsVersion(p) }

// withOnlyDependencies returns base's manifest with the attempt's dependencies, and whether that lacks any of the
// attempt's changes. Nil stands for base's manifest as it is.
func (s *sorter) withOnlyDependencies(p string) (content []byte, differs bool) {
	before, after := s.base.text(p), s.attempt.text(p)
	switch name := path.Base(p); {
	case !s.base.has(p):
		return nil, false // A new manifest belongs to a new module.
	case len(localPath.FindAllString(after, -1)) > len(localPath.FindAllString(before, -1)), name == "setup.cfg":
		return nil, true
	case name == "package.json":
		return jsonWithDependencies(before, after)
	case path.Ext(name) == ".toml":
		return tomlWithDependencies(before, after)
	default:
		// The rest list only dependencies, or the guard has put their other parts back.
		return nil, false
	}
}

func jsonWithDependencies(before, after string) (content []byte, differs bool) {
	old, readable := parseObject(before)
	now, _ := parseObject(after)
	for _, m := range append(append(object{}, old...), now...) {
		if dependencyKey.MatchString(m.key) {
			old.set(m.key, now.get(m.key))
		} else if old.get(m.key) != now.get(m.key) {
			differs = true
		}
	}
	return []byte(old.String() + "\n"), differs && readable
}

func tomlWithDependencies(before, after string) (content []byte, differs bool) {
	old, now := table{}, table{}
	if toml.Unmarshal([]byte(before), &old) != nil || toml.Unmarshal([]byte(after), &now) != nil {
		return nil, false // Making a manifest parse again is no setting.
	}
	takeDependencies(old, now)
	content, err := toml.Marshal(old)
	return content, err == nil && !reflect.DeepEqual(old, now)
}

// takeDependencies gives old the dependencies of now, at any depth.
func takeDependencies(old, now table) {
	for key, value := range old {
		was, nested := value.(table)
		if is, _ := now[key].(table); dependencyKey.MatchString(key) {
			delete(old, key)
		} else if nested {
			takeDependencies(was, is)
		}
	}
	for key, value := range now {
		if dependencyKey.MatchString(key) {
			old[key] = value
		}
	}
}
